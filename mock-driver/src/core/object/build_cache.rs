//! A cache of successful builds, which all simulators of the process share, so that many tests compile one source only
//! once.
//!
//! A short source is kept only when it comes a second time. A generator of kernels never repeats one, and each that is
//! kept makes the next build take memory that is not in the processor's cache.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;
use clrig_compiler::{Goal, InlineCall, ir};
use rustc_hash::FxBuildHasher;

use crate::report::source_name;

const MOST_BUILDS: usize = 64;
/// The most bytes of source that the cache holds. The size of a module is roughly proportional to that of its source.
const MOST_BYTES: usize = 2 << 20;
/// The most bytes that a short source has.
const SHORT_BYTES: usize = 1 << 10;

/// The builds, with the most recently used last. A thread that finds the cache locked goes without it, because the
/// thread that has the lock may not have survived a `fork`.
static CACHE: Mutex<VecDeque<(BuildRequest, Option<BuildOutput>)>> = Mutex::new(VecDeque::new());

/// All that decides the result of a build, apart from files on the disk.
#[derive(PartialEq)]
struct BuildRequest {
    /// A hash of the sources. It comes first, since it tells most requests apart.
    hash: u64,
    /// The bytes of all the units.
    size: usize,
    goal: Goal,
    units: Vec<Unit>,
    target: Arc<Target>,
}

#[derive(Clone)]
pub struct BuildOutput {
    pub succeeded: bool,
    pub log: String,
    /// The units that were given, to which the build has added their names and the files that they include.
    pub units: Vec<Unit>,
    pub module: Option<Arc<ir::Module>>,
    pub inline_call: Option<InlineCall>,
}

impl BuildRequest {
    fn new(goal: Goal, units: Vec<Unit>, target: Arc<Target>) -> Self {
        let hash = units.iter().fold(0, |hash, unit| FxBuildHasher.hash_one((hash, &unit.source)));
        let request = Self { hash, size: 0, goal, units, target };
        let modules = request.units.iter().flat_map(|unit| &unit.il).map(|il| il.bytes.len());
        Self { size: request.texts().map(str::len).chain(modules).sum(), ..request }
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        let headers = self.units.iter().flat_map(|unit| &unit.headers).map(|header| &*header.text);
        self.units.iter().flat_map(|unit| [&*unit.source, &unit.options]).chain(headers)
    }

    /// Tells whether the build read files from the disk or looked for some, so that the next one could differ.
    fn depends_on_disk(&self, built: &BuildOutput) -> bool {
        self.units.iter().zip(&built.units).any(|(before, after)| before.headers.len() != after.headers.len())
            || self.texts().any(|text| text.contains("__has_include"))
    }
}

/// Runs the compiler, unless the cache has the result of the same request.
pub fn build(units: Vec<Unit>, goal: Goal, target: &Arc<Target>) -> BuildOutput {
    let request = BuildRequest::new(goal, units, target.clone());
    let mut is_wanted = request.size > SHORT_BYTES;
    if let Ok(mut cache) = CACHE.try_lock()
        && let Some(position) = cache.iter().rposition(|(known, _)| *known == request)
    {
        is_wanted = true;
        if let Some((_, Some(built))) = cache.remove(position) {
            cache.push_back((request, Some(built.clone())));
            return built;
        }
    }
    let mut units = request.units.clone();
    for unit in units.iter_mut().filter(|unit| *unit.name == *source_name::UNNAMED) {
        unit.name = source_name::of_text(&unit.source).into();
    }
    let clrig_compiler::Build { log, succeeded, module, inline_call } = clrig_spirv::build(&mut units, goal, target);
    let built = BuildOutput { succeeded, log, units, module: module.map(Arc::new), inline_call };
    let is_worth_keeping = succeeded && request.size <= MOST_BYTES && !request.depends_on_disk(&built);
    if is_worth_keeping && let Ok(mut cache) = CACHE.try_lock() {
        cache.push_back((request, is_wanted.then(|| built.clone())));
        while cache.len() > MOST_BUILDS || cache.iter().map(|(known, _)| known.size).sum::<usize>() > MOST_BYTES {
            cache.pop_front();
        }
    }
    built
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(number: usize, options: &str) -> Arc<ir::Module> {
        let source = format!("kernel void cached(global int *out) {{ *out = {number}; }}");
        build(vec![Unit::new(source.as_bytes(), options)], Goal::Executable, &Arc::default()).module.unwrap()
    }

    #[test]
    fn a_repeated_build_is_reused_until_others_crowd_it_out() {
        let (once, first) = (module(0, ""), module(0, ""));
        assert!(!Arc::ptr_eq(&once, &first));
        assert!(Arc::ptr_eq(&first, &module(0, "")));
        assert!(!Arc::ptr_eq(&first, &module(0, "-D OTHER")));
        for number in 1..=MOST_BUILDS {
            drop(module(number, ""));
        }
        assert!(!Arc::ptr_eq(&first, &module(0, "")));
    }
}

//! Does the work that the command asks of the library.

use std::collections::BTreeMap;
use std::error::Error;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::fs::File;
use std::io::Read;
use std::panic;
use std::path::Path;
use std::sync::LazyLock;

use clrig_compiler::{glsl, ir};
use clrig_mock::{Coverage, DeviceProfile, Kind};

use super::{loader_layer, replay, settings};
use crate::session::{Reply, Request, Serve, Variation};

/// More than the compiler takes, so that it names its limit, and a file without end is not read for ever.
const MAX_SOURCE_BYTES: u64 = 65 << 20;

fn answer(json: &[u8]) -> Result<Reply, Box<dyn Error>> {
    match serde_json::from_slice(json)? {
        Request::CheckSettings(settings) => settings::check(&settings).map(|()| Reply::default()),
        Request::DescribeKinds => {
            let descriptions: BTreeMap<_, _> = Kind::ALL.iter().map(|kind| (kind.name(), kind.description())).collect();
            Ok(Reply { text: serde_json::to_string(&descriptions)?, ..Reply::default() })
        }
        Request::Build { profile, file, options, emits_ir } => {
            build(&profile.map(DeviceProfile::load).transpose()?.unwrap_or_default(), &file, &options, emits_ir)
        }
        Request::SumCoverage { parts, tracefile } => {
            let mut sum = Coverage::default();
            parts.iter().try_for_each(|part| serde_json::from_str(part).map(|part| sum.merge(part)))?;
            let text = tracefile.map_or_else(|| Ok(sum.lcov()), |tracefile| sum.save_sources(Path::new(&tracefile)))?;
            Ok(Reply { text, ..Reply::default() })
        }
        Request::Vary(Variation { base, only, skip, is_parallel, results }) => {
            let step =
                settings::simulator(&base)?.vary(&clrig_mock::VaryScope { only, skip }, is_parallel, &results)?;
            Ok(Reply { text: serde_json::to_string(&step)?, ..Reply::default() })
        }
        Request::StartRecording(file) => {
            Ok(clrig_replay::Recorder::create(file)?.finish().map(|()| Reply::default())?)
        }
        Request::FindLibraryWithoutLayers => {
            // A sweep asks before each of its runs.
            static FOUND: LazyLock<Option<String>> = LazyLock::new(loader_layer::library_without_layers);
            Ok(Reply { text: FOUND.clone().unwrap_or_default(), ..Reply::default() })
        }
        Request::Replay(playback, task) => replay::answer(playback, task),
    }
}

fn build(profile: &DeviceProfile, file: &OsStr, options: &OsStr, emits_ir: bool) -> Result<Reply, Box<dyn Error>> {
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|file| file.take(MAX_SOURCE_BYTES).read_to_end(&mut bytes));
    read.map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    let source = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    if is_shader(Path::new(file), source) {
        return Ok(build_shader(profile, &file.to_string_lossy(), source, emits_ir));
    }
    let (program, text) = profile.build_file(file.as_encoded_bytes(), source, options.as_encoded_bytes())?;
    let (has_failed, ir) = (program.is_none(), program.filter(|_| emits_ir).map(|it| it.to_string()));
    Ok(Reply { text, has_failed, ir, ..Reply::default() })
}

/// Whether a file is GLSL, by its extension or because `#version` is the first thing in it apart from comments.
fn is_shader(file: &Path, mut source: &[u8]) -> bool {
    if file.extension().is_some_and(|extension| extension == "comp" || extension == "glsl") {
        return true;
    }
    loop {
        let (end, rest): (&[u8], _) = match source.trim_ascii_start() {
            [b'#', rest @ ..] => return rest.trim_ascii_start().starts_with(b"version"),
            [b'/', b'/', rest @ ..] => (b"\n", rest),
            [b'/', b'*', rest @ ..] => (b"*/", rest),
            _ => return false,
        };
        source = rest.windows(end.len()).position(|window| window == end).map_or(&[], |at| &rest[at + end.len()..]);
    }
}

fn build_shader(profile: &DeviceProfile, name: &str, source: &[u8], emits_ir: bool) -> Reply {
    let (group_size, invocations, shared_bytes) = profile.shader_limits();
    let limits = glsl::Limits { group_size, invocations, shared_bytes, ..glsl::Limits::default() };
    match glsl::build(name, source, &limits) {
        Ok(glsl::Shader { log, module, .. }) => {
            Reply { text: log, is_shader: true, ir: emits_ir.then(|| ir::print(&module)), ..Reply::default() }
        }
        Err(failure) => Reply { text: failure.to_string(), has_failed: true, is_shader: true, ..Reply::default() },
    }
}

#[unsafe(export_name = "clrigServe")]
unsafe extern "C" fn serve(json: *const c_char) -> *const c_char {
    // SAFETY: the command passes a C string.
    let json = unsafe { CStr::from_ptr(json) }.to_bytes();
    let reply = panic::catch_unwind(|| answer(json).map_err(|error| error.to_string()));
    let reply = reply.unwrap_or_else(|_| Err("internal error".into()));
    CString::new(serde_json::to_vec(&reply).unwrap_or_default()).unwrap_or_default().into_raw()
}

const _: Serve = serve;

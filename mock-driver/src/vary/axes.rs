//! Lists the ways in which a base device is varied, and the devices that are made from them.

use std::collections::HashSet;

use clrig::layer::split_mix;

use crate::profile::{Profile, SETTINGS, Setting, Values};

/// The name under which the order of execution is varied, as if it were a setting.
pub const SEED: &str = "seed";

static SEEDS: Values = Values::Numbers {
    range: 0..=u64::MAX,
    are_powers_of_two: false,
    tried: &[1, 2, 3, 4, 5, 6],
    clause: "the seed that orders commands, work-groups and atomics is {}",
};

/// How many devices make many choices at once.
const MIXTURES: u64 = 10;

/// One setting that is varied, or the seed.
pub struct Axis {
    pub name: &'static str,
    pub values: &'static Values,
    pub cure: &'static str,
    /// The base device's value.
    pub base: u64,
    /// The values to try, each of which makes a difference to the base device.
    pub tried: Vec<u64>,
}

/// A value on one axis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Choice {
    pub axis: usize,
    pub value: u64,
}

/// A device, as the choices in which it differs from the base device. They are in the order of their axes.
pub type Device = Vec<Choice>;

/// Says which settings are varied.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The names of the only ones to vary, unless it is empty.
    pub only: Vec<String>,
    /// The names of those to leave as the base device has them.
    pub skip: Vec<String>,
}

/// Lists the axes on which a device with this seed is varied. It is an error if `scope` has an unknown name, or leaves
/// nothing to vary.
pub fn axes(profile: &Profile, seed: u64, Scope { only, skip }: &Scope) -> Result<Vec<Axis>, String> {
    only.iter().chain(skip).filter(|name| *name != SEED).try_for_each(|name| Setting::named(name).map(drop))?;
    let is_wanted = |name: &str| {
        let is_in = |names: &[String]| names.iter().any(|listed| listed == name);
        (only.is_empty() || is_in(only)) && !is_in(skip) && !profile.chosen.contains(&name)
    };
    let of_settings = SETTINGS.iter().filter_map(|Setting { name, values, cure, get, set }| {
        let base = get(profile)?;
        // A value is left out if it gives way to one of the device's limits.
        let takes_effect = |&value: &u64| {
            let mut changed = profile.clone();
            set(&mut changed, value);
            value != base && get(&changed) == Some(value)
        };
        Some(Axis { name, values, cure, base, tried: values.tried().into_iter().filter(takes_effect).collect() })
    });
    let of_seed = Axis {
        name: SEED,
        values: &SEEDS,
        cure: "work-groups, work-items at an atomic, and commands that do not wait for each other run in any order",
        base: seed,
        tried: SEEDS.tried().into_iter().filter(|&tried| tried != seed).collect(),
    };
    let axes =
        Vec::from_iter(of_settings.chain([of_seed]).filter(|axis| is_wanted(axis.name) && !axis.tried.is_empty()));
    if axes.is_empty() { Err("no setting is left to vary on this device".into()) } else { Ok(axes) }
}

/// Lists the values of one axis.
pub fn choices(axes: &[Axis], axis: usize) -> impl Iterator<Item = Choice> {
    axes[axis].tried.iter().map(move |&value| Choice { axis, value })
}

/// Makes devices that each have a choice on every one of the `mixed` axes, for failures that take several choices. Each
/// value is the one that makes the most pairs which no earlier device has.
pub fn mixtures(axes: &[Axis], mixed: &[usize]) -> Vec<Device> {
    let (mut devices, mut pairs) = (Vec::new(), HashSet::new());
    for number in 0..MIXTURES {
        let (mut device, known) = (Device::new(), pairs.len());
        for &axis in mixed {
            let merit = |&choice: &Choice| {
                let new = device.iter().filter(|&&earlier| !pairs.contains(&(earlier, choice))).count();
                (new, split_mix(number << 8 | axis as u64, choice.value))
            };
            let Some(best) = choices(axes, axis).max_by_key(merit) else { continue };
            pairs.extend(device.iter().map(|&earlier| (earlier, best)));
            device.push(best);
        }
        devices.extend((pairs.len() > known).then_some(device));
    }
    devices
}

//! Finds in a recording how the program of one launch was built.

use clrig::raw::Entry;
use rustc_hash::FxHashMap;

use crate::calls::position_of;
use crate::error::{Error, Result};
use crate::format::{self, Data, Id, Item, Process, Recording, Value};

/// The most units that a program may be linked from.
const MOST_UNITS: usize = 1024;

/// A source or a module of SPIR-V, with what it is compiled with.
#[derive(Clone)]
pub struct Unit<T> {
    pub is_il: bool,
    pub text: T,
    pub options: T,
    /// The `SpecId` and the bytes of each specialisation constant.
    pub constants: Vec<(u64, T)>,
}

/// The units of a program. If it has options for linking, each is compiled by itself.
#[derive(Clone)]
pub struct Recipe<T = Vec<u8>> {
    pub units: Vec<Unit<T>>,
    pub linking: Option<T>,
}

impl Recipe {
    /// Finds the recipe for the launch that has this number within its process.
    pub fn of(recording: &Recording, process: &Process, mut number: u64, most: u64) -> Result<Self> {
        let (mut recipes, mut found) = (FxHashMap::<Id, Recipe<Data>>::default(), None);
        recording.for_each_item(process, |item| {
            let Item::Call(call) = item else { return Ok(true) };
            let entry = process.function(call.function)?;
            let value = |name| position_of(entry, name).and_then(|position| call.arguments.get(position));
            let bytes =
                |name| if let Some(Value::Bytes(data)) = value(name) { data.clone() } else { Data::Short(Vec::new()) };
            let id = |name| if let Some(&Value::Object(id)) = value(name) { id } else { 0 };
            let alone = |is_il, text| {
                let unit = Unit { is_il, text, options: Data::Short(Vec::new()), constants: Vec::new() };
                Some(Recipe { units: vec![unit], linking: None })
            };
            let made = match entry {
                Entry::CreateProgramWithSource => match value("strings") {
                    Some(Value::Arrays(texts)) => {
                        process.sources.get(&call.result).or(texts.first()).and_then(|it| alone(false, it.clone()))
                    }
                    _ => None,
                },
                Entry::CreateProgramWithIl | Entry::CreateProgramWithIlKhr => alone(true, bytes("il")),
                Entry::BuildProgram | Entry::CompileProgram | Entry::SetProgramSpecializationConstant => {
                    for unit in recipes.get_mut(&id("program")).into_iter().flat_map(|recipe| &mut recipe.units) {
                        match value("spec_id") {
                            Some(&Value::Number(constant)) => unit.constants.push((constant, bytes("spec_value"))),
                            _ => unit.options = bytes("options"),
                        }
                    }
                    None
                }
                Entry::LinkProgram => {
                    let inputs =
                        if let Some(Value::Objects(inputs)) = value("input_programs") { &inputs[..] } else { &[] };
                    let parts: Option<Vec<_>> = inputs.iter().map(|input| recipes.get(input)).collect();
                    let parts =
                        parts.filter(|parts| parts.iter().map(|part| part.units.len()).sum::<usize>() <= MOST_UNITS);
                    let units = parts.map(|parts| parts.into_iter().flat_map(|part| part.units.clone()).collect());
                    units.map(|units| Recipe { units, linking: Some(bytes("options")) })
                }
                Entry::CreateKernel => recipes.get(&id("program")).cloned(),
                Entry::CloneKernel => recipes.get(&id("source_kernel")).cloned(),
                _ if format::launches(entry) => {
                    number -= 1;
                    found = (number == 0).then(|| (entry, recipes.remove(&id("kernel"))));
                    None
                }
                _ => None,
            };
            recipes.extend(made.map(|recipe| (call.result, recipe)));
            Ok(number > 0)
        })?;
        let refused = |reason: &str| Err(Error::Unusable(format!("the launch cannot stand alone, since {reason}")));
        let Recipe { units, linking } = match found {
            Some((_, Some(recipe))) => recipe,
            Some((Entry::EnqueueCommandBuffer, _)) => return refused("it is a whole command buffer"),
            _ => return refused("its program was made from a binary"),
        };
        let share = most / (2 * units.len() as u64 + 1);
        let read = |data: &Data| recording.data(process, data, share);
        let unit = |Unit { is_il, text, options, constants }: &Unit<Data>| {
            let constants = constants.iter().map(|(id, bytes)| Ok((*id, recording.data(process, bytes, 1)?)));
            Ok(Unit {
                is_il: *is_il,
                text: read(text)?,
                options: read(options)?,
                constants: constants.collect::<Result<_>>()?,
            })
        };
        Ok(Self {
            units: units.iter().map(unit).collect::<Result<_>>()?,
            linking: linking.as_ref().map(read).transpose()?,
        })
    }
}

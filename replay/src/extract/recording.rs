//! Writes one launch as a recording.

use std::ops::Range;

use clrig::raw::Entry;
use clrig::raw::sys::*;
use clrig_mock::probe::RangeMap;

use super::{Extract, Given, Object, image_shape};
use crate::calls::blank;
use crate::format::Value::{Null, Number, Numbers, Object as The, Objects};
use crate::format::{Call, Id, Item, Value, Writer};

const DEVICE: Id = 1;

struct Script {
    out: Writer<Vec<u8>>,
    latest_id: Id,
    /// The functions that release what has been made.
    releases: Vec<(Entry, Id)>,
}

impl Script {
    /// Adds a call. An argument that is not named is 0 or null. It gives the call's number.
    fn call(&mut self, entry: Entry, named: &[(&str, Value)], result: Id, is_followed: bool) -> u64 {
        let mut arguments = Vec::new();
        blank(entry)
            .visit(&mut |name, _| arguments.push(named.iter().find(|it| it.0 == name).map_or(Null, |it| it.1.clone())));
        let function = self.out.function(entry);
        self.out.call(Call { function, arguments, result, is_followed, ..Call::default() })
    }

    fn tell(&mut self, entry: Entry, named: &[(&str, Value)]) {
        self.call(entry, named, 0, false);
    }

    fn make(&mut self, entry: Entry, named: &[(&str, Value)], release: Entry) -> Id {
        self.latest_id += 1;
        self.call(entry, named, self.latest_id, false);
        self.releases.push((release, self.latest_id));
        self.latest_id
    }

    fn bytes(&mut self, bytes: &[u8]) -> Value {
        Value::Bytes(self.out.data(bytes))
    }

    /// Adds a blocking write of `sent`, or else a blocking read, of some bytes of a buffer or of a whole image.
    fn transfer(
        &mut self,
        queue: Id,
        (id, object): (Id, &Object),
        bytes: Range<usize>,
        sent: Option<&[u8]>,
    ) -> (u64, Id) {
        self.latest_id += 1;
        let block = if sent.is_some() { 0 } else { self.latest_id };
        let host = Value::Host { block, skew: 0, data: sent.map(|sent| self.out.data(sent)) };
        let entries = match object.image {
            Some(_) => [Entry::EnqueueReadImage, Entry::EnqueueWriteImage],
            None => [Entry::EnqueueReadBuffer, Entry::EnqueueWriteBuffer],
        };
        let region = object.image.map_or([0; 3], |layout| layout.size.map(|size| size as u64));
        let named = [
            ("command_queue", The(queue)),
            ("buffer", The(id)),
            ("image", The(id)),
            ("blocking_read", Number(1)),
            ("blocking_write", Number(1)),
            ("offset", Number(bytes.start as u64)),
            ("size", Number(bytes.len() as u64)),
            ("origin", Numbers(vec![0; 3])),
            ("region", Numbers(region.into())),
            ("ptr", host),
        ];
        (self.call(entries[usize::from(sent.is_some())], &named, 0, sent.is_none()), block)
    }

    fn buffer(&mut self, context: Id, size: usize) -> Id {
        self.make(
            Entry::CreateBuffer,
            &[("context", The(context)), ("size", Number(size as u64))],
            Entry::ReleaseMemObject,
        )
    }

    fn memory(&mut self, context: Id, object: &Object) -> Id {
        let Some(layout) = object.image else { return self.buffer(context, object.size) };
        let shape = image_shape(layout).map(|number| number as u64);
        let parent =
            if shape[0] == u64::from(CL_MEM_OBJECT_IMAGE1D_BUFFER) { self.buffer(context, object.size) } else { 0 };
        let named = [
            ("context", The(context)),
            ("image_format", Numbers(vec![layout.format.order().into(), layout.format.channel_type().into()])),
            ("image_desc", Numbers([&shape[..], &[0, 0, 0, 0, parent]].concat())),
        ];
        self.make(Entry::CreateImage, &named, Entry::ReleaseMemObject)
    }
}

impl Extract {
    /// Gives the bytes of a recording that has only this launch. It holds the recorded device's results wherever the
    /// recorded host saw them, so it shows the same findings and the same differences as the whole did.
    pub fn recording(&self) -> Vec<u8> {
        let mut script = Script { out: Writer::new(Vec::new(), 1), latest_id: DEVICE, releases: Vec::new() };
        script.out.write_header();
        script.out.item(&Item::Start(format!("launch {}", self.number)));
        script.out.item(&Item::Device { id: DEVICE, profile: self.profile.clone() });
        let devices = [("num_devices", Number(1)), ("devices", Objects(vec![DEVICE]))];
        let context = script.make(Entry::CreateContext, &devices, Entry::ReleaseContext);
        let place = [("context", The(context)), ("device", The(DEVICE))];
        let queue = script.make(Entry::CreateCommandQueue, &place, Entry::ReleaseCommandQueue);
        let named = [
            ("program", The(self.build(&mut script, context))),
            ("kernel_name", script.bytes(self.launch.kernel.as_bytes())),
        ];
        let kernel = script.make(Entry::CreateKernel, &named, Entry::ReleaseKernel);

        let memories =
            Vec::from_iter(self.launch.memories.iter().map(|object| (script.memory(context, object), object)));
        for &memory in &memories {
            for (offset, bytes) in &memory.1.before {
                script.transfer(queue, memory, *offset..offset + bytes.len(), Some(bytes));
            }
        }
        for (index, (_, given)) in (0..).zip(&self.launch.arguments) {
            let (size, value) = match *given {
                Given::Value(ref bytes) => (bytes.len(), script.bytes(bytes)),
                Given::Local(size) => (size, Null),
                Given::Null => (size_of::<usize>(), Null),
                Given::Memory(object, ref part) if part.is_empty() || part.len() == memories[object].1.size => {
                    (size_of::<usize>(), The(memories[object].0))
                }
                Given::Memory(object, ref part) => {
                    let region = script.bytes(bytemuck::cast_slice(&[part.start, part.len()]));
                    let kind = Number(CL_BUFFER_CREATE_TYPE_REGION.into());
                    let named = [
                        ("buffer", The(memories[object].0)),
                        ("buffer_create_type", kind),
                        ("buffer_create_info", region),
                    ];
                    (size_of::<usize>(), The(script.make(Entry::CreateSubBuffer, &named, Entry::ReleaseMemObject)))
                }
                Given::Sampler(modes) => {
                    let [normalized, addressing, filter] = modes.map(|mode| Number(mode.into()));
                    let named = [
                        ("context", The(context)),
                        ("normalized_coords", normalized),
                        ("addressing_mode", addressing),
                        ("filter_mode", filter),
                    ];
                    (size_of::<usize>(), The(script.make(Entry::CreateSampler, &named, Entry::ReleaseSampler)))
                }
            };
            let named = [
                ("kernel", The(kernel)),
                ("arg_index", Number(index)),
                ("arg_size", Number(size as u64)),
                ("arg_value", value),
            ];
            script.tell(Entry::SetKernelArg, &named);
        }
        let range = self.launch.range;
        let axes =
            |sizes: [usize; 3]| Numbers(sizes[..range.dimensions as usize].iter().map(|&size| size as u64).collect());
        let named = [
            ("command_queue", The(queue)),
            ("kernel", The(kernel)),
            ("work_dim", Number(range.dimensions.into())),
            ("global_work_offset", if range.offset == [0; 3] { Null } else { axes(range.offset) }),
            ("global_work_size", axes(range.global)),
            ("local_work_size", axes(range.local)),
        ];
        script.tell(Entry::EnqueueNdRangeKernel, &named);

        for &memory in memories.iter().filter(|(_, object)| object.is_written) {
            for (bytes, seen) in memory.1.reads() {
                let (call, block) = script.transfer(queue, memory, bytes, None);
                let seen = Vec::from_iter(seen.map(|seen| (block, script.out.data(&seen))));
                script.out.item(&Item::Done { call, seen });
            }
        }
        script.tell(Entry::Finish, &[("command_queue", The(queue))]);
        while let Some((entry, id)) = script.releases.pop() {
            let function = script.out.function(entry);
            script.out.call(Call { function, arguments: vec![The(id)], ..Call::default() });
        }
        script.out.item(&Item::End);
        script.out.flush();
        script.out.out
    }

    fn build(&self, script: &mut Script, context: Id) -> Id {
        let mut programs = Vec::new();
        for unit in &self.recipe.units {
            let (text, entry) =
                (script.out.data(&unit.text), [Entry::CreateProgramWithSource, Entry::CreateProgramWithIl]);
            let named = [
                ("context", The(context)),
                ("count", Number(1)),
                ("strings", Value::Arrays(vec![text.clone()])),
                ("il", Value::Bytes(text)),
                ("length", Number(unit.text.len() as u64)),
            ];
            let program = script.make(entry[usize::from(unit.is_il)], &named, Entry::ReleaseProgram);
            for (id, bytes) in &unit.constants {
                let size = Number(bytes.len() as u64);
                let named = [
                    ("program", The(program)),
                    ("spec_id", Number(*id)),
                    ("spec_size", size),
                    ("spec_value", script.bytes(bytes)),
                ];
                script.tell(Entry::SetProgramSpecializationConstant, &named);
            }
            let named = [("program", The(program)), ("options", script.bytes(&unit.options))];
            script
                .tell(if self.recipe.linking.is_some() { Entry::CompileProgram } else { Entry::BuildProgram }, &named);
            programs.push(program);
        }
        let Some(options) = &self.recipe.linking else { return programs[0] };
        let named = [
            ("context", The(context)),
            ("options", script.bytes(options)),
            ("num_input_programs", Number(programs.len() as u64)),
            ("input_programs", Objects(programs)),
        ];
        script.make(Entry::LinkProgram, &named, Entry::ReleaseProgram)
    }
}

impl Object {
    /// Lists the reads that follow the launch, each with the recorded device's bytes if they are known.
    fn reads(&self) -> Vec<(Range<usize>, Option<Vec<u8>>)> {
        let (mut covered, mut bytes) = (RangeMap::default(), Vec::new());
        for (offset, seen) in self.seen.iter().filter(|(offset, seen)| offset + seen.len() <= self.size) {
            bytes.resize(bytes.len().max(offset + seen.len()), 0);
            bytes[*offset..][..seen.len()].copy_from_slice(seen);
            covered.insert(*offset..offset + seen.len(), ());
        }
        let runs = covered
            .within(0..self.size)
            .map(|(run, ())| run)
            .filter(|run| self.image.is_none() || run.len() == self.size);
        let known = Vec::from_iter(runs.map(|run| (run.clone(), Some(bytes[run].to_vec()))));
        // A result that is undefined is reported only when it is read.
        if known.is_empty() { vec![(0..self.size, None)] } else { known }
    }
}

//! The record of calls, and the timeline of commands.

use clrig::Cl;
use clrig::layer::{Fault, Faults, Record, Trace, Value};
use clrig::raw::Entry;
use clrig_mock::{Kind, Simulator};

use crate::{Driver, twice};

on_both_drivers! {
    a_test_can_assert_one_build_and_no_transfer_in_a_loop
    arguments_are_decoded
    the_timeline_has_each_command_that_was_waited_for_on_its_queue
}

fn a_test_can_assert_one_build_and_no_transfer_in_a_loop(driver: Driver) {
    let trace = Trace::new();
    let context = Cl::new(trace.over(driver)).context().unwrap();
    let (queue, kernel, buffer) =
        (context.queue().unwrap(), twice(&context).unwrap(), context.buffer_from(&[1]).unwrap());
    assert_eq!(trace.count(Entry::BuildProgram), 1);

    trace.take();
    for _ in 0..3 {
        queue.launch(&kernel, 1, (&buffer,)).unwrap();
    }
    assert_eq!((trace.count(Entry::BuildProgram), trace.count(Entry::EnqueueNdRangeKernel)), (0, 3));
    assert!(!trace.calls().iter().any(Record::is_transfer));
    assert_eq!(queue.read(&buffer).unwrap(), [8]);
    assert!(trace.calls().iter().any(Record::is_transfer));
}

fn arguments_are_decoded(driver: Driver) {
    let (faults, trace) = (Faults::new().with(Fault::on(Entry::Finish)), Trace::new());
    let context = Cl::new(trace.over(faults.over(driver))).context().unwrap();
    let (queue, kernel) = (context.queue().unwrap(), twice(&context).unwrap());
    let (buffer, line) = (context.buffer_from(&[1, 2, 3]).unwrap(), line!());
    queue.launch(&kernel, [3, 1], (&buffer,)).unwrap();
    queue.finish().unwrap_err();
    context.image::<u32>(clrig::ImageFormat::RGBA8, [5, 4]).unwrap();

    let call = |entry| trace.calls().into_iter().find(|call| call.entry == entry).unwrap();
    let text = |entry, name| call(entry).argument(name).unwrap().to_string();
    assert_eq!(call(Entry::CreateBuffer).argument("size"), Some(&Value::Integer(12)));
    assert_eq!(call(Entry::CreateBuffer).site.unwrap().line(), line);
    assert!(text(Entry::CreateBuffer, "flags").ends_with("CL_MEM_COPY_HOST_PTR"));
    assert_eq!(text(Entry::CreateKernel, "kernel_name"), "\"twice\"");
    assert_eq!(text(Entry::EnqueueNdRangeKernel, "global_work_size"), "[3, 1]");
    assert_eq!(text(Entry::EnqueueNdRangeKernel, "local_work_size"), "NULL");
    assert_eq!(text(Entry::CreateImage, "image_format"), "CL_RGBA, CL_UNORM_INT8");
    assert_eq!(text(Entry::CreateImage, "image_desc"), "[CL_MEM_OBJECT_IMAGE2D, [5, 4, 0, 0]]");
    assert_eq!(call(Entry::EnqueueNdRangeKernel).argument("event"), None);
    let handle = call(Entry::CreateBuffer).returned.unwrap().to_ne_bytes();
    assert_eq!(call(Entry::SetKernelArg).argument("arg_value"), Some(&Value::Bytes(handle.into())));
    assert_eq!(
        call(Entry::Finish).to_string(),
        format!("clFinish(command_queue: {:p}) = CL_OUT_OF_RESOURCES", queue.as_raw())
    );
}

fn the_timeline_has_each_command_that_was_waited_for_on_its_queue(driver: Driver) {
    let trace = Trace::with_timeline();
    let context = Cl::new(trace.over(driver)).context().unwrap();
    let (first, second) = (context.queue().unwrap(), context.queue().unwrap());
    let buffer = context.buffer::<i32>(4).unwrap();
    first.fill(&buffer, 1).unwrap();
    let launch = first.launch(&twice(&context).unwrap(), 4, (&buffer,)).unwrap();
    first.flush().unwrap();
    assert!(trace.executions().is_empty());
    assert_eq!(second.after([&launch]).read(&buffer).unwrap(), [2; 4]);

    let commands = trace.executions();
    let seen: Vec<_> =
        commands.iter().map(|command| (command.entry, command.kernel.as_deref(), command.queue)).collect();
    let launch = (Entry::EnqueueNdRangeKernel, Some("twice"), 1);
    assert_eq!(seen, [(Entry::EnqueueFillBuffer, None, 1), launch, (Entry::EnqueueReadBuffer, None, 2)]);
    assert!(commands[0].start + commands[0].duration <= commands[1].start);
}

#[test]
fn the_timeline_hides_no_race_and_leaks_no_event() {
    let (simulator, trace) = (Simulator::new(), Trace::with_timeline());
    {
        let context = Cl::new(trace.over(simulator.driver())).context().unwrap();
        let buffer = context.buffer::<i32>(4).unwrap();
        for value in [1, 2] {
            context.queue().unwrap().fill(&buffer, value).unwrap();
        }
    }
    drop(trace);
    assert_eq!(simulator.finish().iter().map(|finding| finding.kind()).collect::<Vec<_>>(), [Kind::QueueRace]);
}

#[cfg(feature = "chrome-trace")]
#[test]
fn a_chrome_trace_has_a_named_track_for_a_queue() {
    let (simulator, trace) = (Simulator::new(), Trace::with_timeline());
    let context = Cl::new(trace.over(simulator.driver())).context().unwrap();
    context.queue().unwrap().fill(&context.buffer::<i32>(4).unwrap(), 1).unwrap().wait().unwrap();

    let json: serde_json::Value = serde_json::from_str(&trace.to_chrome_json()).unwrap();
    let events = json["traceEvents"].as_array().unwrap();
    let track = events.iter().find(|event| event["args"]["name"] == "queue 1").unwrap();
    let slices: Vec<_> = events
        .iter()
        .filter(|event| event["ph"] == "X" && event["tid"] == track["tid"])
        .map(|event| &event["name"])
        .collect();
    assert_eq!(slices, ["FillBuffer"]);
}

#[cfg(feature = "tracing")]
#[test]
fn each_call_is_one_tracing_event_with_or_without_a_trace() {
    use std::sync::mpsc::{Sender, channel};

    use tracing::{Event, Metadata, Subscriber, field::Field, span};

    struct Messages(Sender<String>);
    impl Subscriber for Messages {
        fn enabled(&self, metadata: &Metadata) -> bool {
            metadata.target() == "clrig"
        }
        fn event(&self, event: &Event) {
            event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
                self.0.send(format!("{field}={value:?}")).unwrap()
            });
        }
        fn new_span(&self, _: &span::Attributes) -> span::Id {
            span::Id::from_u64(1)
        }
        fn record(&self, _: &span::Id, _: &span::Record) {}
        fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
        fn enter(&self, _: &span::Id) {}
        fn exit(&self, _: &span::Id) {}
    }

    let (simulator, trace) = (Simulator::new(), Trace::new());
    let (sender, fields) = channel();
    // With only one subscriber, `tracing` caches whether the first thread to make a call is interested, for all
    // threads. With two, it asks every subscriber.
    let _second = tracing::Dispatch::new(Messages(sender.clone()));
    let logged = |start: &str, act: &dyn Fn()| {
        tracing::subscriber::with_default(Messages(sender.clone()), act);
        fields.try_iter().filter(|field| field.starts_with(start) && field.contains("size: 5")).count()
    };
    for driver in [simulator.driver(), trace.over(simulator.driver()), Trace::new().over(simulator.driver())] {
        let context = Cl::new(driver).context().unwrap();
        assert_eq!(logged("message=clCreateBuffer(", &|| drop(context.buffer::<u8>(5).unwrap())), 1);
    }
    assert_eq!(trace.count(Entry::CreateBuffer), 1);
    #[cfg(feature = "gl")]
    for gl in [simulator.gl(), clrig::gl::Gl::new(trace.over_gl(simulator.gl().driver().clone()))] {
        let scheduler = gl.scheduler().unwrap();
        assert_eq!(logged("message=glBufferData(", &|| drop(scheduler.buffer::<u8>(5).unwrap())), 1);
    }
}

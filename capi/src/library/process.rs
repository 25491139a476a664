//! The state that a process has once: its simulator and its layers, and what is reported when it exits.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex, Once, OnceLock};
use std::{panic, process};

use clrig::layer::{self, Faults, Trace};
use clrig::raw::Driver;
use clrig_mock::Simulator;
use clrig_replay::Recorder;

use super::settings::{self, SETTINGS};
use super::{activity, exit, journal, site};
use crate::session::{Injection, Message};

const CHECKED: &str = "the settings were checked when they were read";

static SIMULATOR: OnceLock<Simulator> = OnceLock::new();

static FAULTS: LazyLock<Option<Faults>> = LazyLock::new(|| {
    let faults = (!SETTINGS.faults.is_empty()).then(|| settings::faults(&SETTINGS).expect(CHECKED))?;
    let fired = Mutex::new(HashSet::new());
    faults.observe(move |injection| {
        let is_first = fired.lock().is_ok_and(|mut fired| fired.insert(injection.fault));
        report_injection(injection, is_first);
    });
    Some(faults)
});

static TRACE: LazyLock<Option<Trace>> =
    LazyLock::new(|| SETTINGS.trace.then(Trace::with_timeline).or_else(|| SETTINGS.list_calls.then(Trace::new)));

static RECORDER: OnceLock<Option<Recorder>> = OnceLock::new();

fn start_recorder() -> Option<Recorder> {
    let warn = |warning: &str| journal::send(&Message::Unrecorded(warning.into()));
    let recorder = Recorder::append(SETTINGS.record.as_ref()?.as_ref());
    let recorder = recorder.inspect_err(|error| warn(&format!("a process is not recorded: {error}"))).ok()?;
    start_watching();
    Some(recorder.on_warning(warn))
}

/// Gets ready to find the places of calls, and to report at exit.
fn start_watching() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        exit::at_very_end(report_at_exit);
        site::start();
        clrig_mock::set_caller_search(site::caller);
    });
}

/// Ends the recording. A failure to write it has been told already.
fn stop_recorder(may_call: bool) {
    RECORDER.get().into_iter().flatten().for_each(|recorder| _ = recorder.stop(may_call));
}

/// Returns the simulator's driver. The first call starts the simulator.
pub fn simulator() -> Arc<dyn Driver> {
    let simulator = SIMULATOR.get_or_init(|| {
        start_watching();
        journal::send(&Message::Started);
        let builder = activity::observe(settings::simulator(&SETTINGS).expect(CHECKED));
        builder.on_finding(|finding| journal::send(&Message::Finding(journal::finding(finding)))).build_for_process()
    });
    simulator.driver()
}

/// Wraps `driver` in the layers that the settings ask for. The trace is outermost, so it has the results that the
/// program sees, and the recorder is innermost, so it has what the driver did.
pub fn under_layers(driver: Arc<dyn Driver>) -> Arc<dyn Driver> {
    let driver = RECORDER.get_or_init(start_recorder).iter().fold(driver, |driver, recorder| recorder.over(driver));
    let faulty = FAULTS.iter().fold(driver, |driver, faults| faults.over(driver));
    TRACE.iter().fold(faulty, |driver, trace| trace.over(driver))
}

/// Sends what has been traced to the command. It is called after every OpenCL call, so that a crash loses nothing.
pub fn flush_trace() {
    let Some(trace) = &*TRACE else { return };
    if SETTINGS.trace {
        let events = trace.take_chrome_events();
        if !events.is_empty() {
            journal::send(&Message::Trace(events));
        }
    } else {
        for call in trace.take().0 {
            journal::send(&Message::Call { pid: process::id(), name: call.entry.to_string() });
        }
    }
}

/// Has the layers release what they hold of the driver's: the events that hold slow commands back, and
/// those of the commands that nobody waited for.
pub fn let_go_of_objects() {
    FAULTS.iter().for_each(Faults::settle);
    TRACE.iter().for_each(Trace::abandon_commands);
    stop_recorder(true);
}

fn report_injection(injection: &layer::Injection, with_site: bool) {
    journal::send(&Message::Injection(Injection {
        fault: injection.fault,
        call: injection.entry.to_string(),
        code: injection.code.map(|code| code.to_string()),
        site: with_site.then(|| site::of_injection(injection.entry)).flatten(),
        origin: journal::origin(),
    }));
}

/// Runs at the very end of the process. It looks for leaks, then sends the final counts of the launches and the
/// findings, and the coverage.
extern "C" fn report_at_exit() {
    let reported = panic::catch_unwind(|| {
        // A real driver may have shut down by now.
        let Some(simulator) = SIMULATOR.get() else { return stop_recorder(false) };
        FAULTS.iter().for_each(Faults::settle);
        TRACE.iter().for_each(Trace::stop);
        stop_recorder(true);
        let Some(findings) = simulator.judge_at_exit() else { return };
        activity::finish();
        if !findings.is_empty() {
            journal::send(&Message::Totals(findings.iter().map(journal::finding).collect()));
        }
        if SETTINGS.coverage {
            let coverage = serde_json::to_string(&simulator.coverage()).expect("its keys are all numbers or text");
            journal::send(&Message::Coverage(coverage));
        }
    });
    if reported.is_err() {
        journal::internal_error("the check at exit");
    }
    journal::fail_if_unheard();
}

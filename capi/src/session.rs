//! The protocol between the `clrig` command and the library.
//!
//! The command passes [`Settings`] to each process of the program, and hears [`Message`]s back. It also loads the
//! library into its own process, to have [`Request`]s answered. Both ends come from one build, so these formats have no
//! version.

use std::ffi::{OsString, c_char};
use std::fs::Metadata;
use std::os::fd::RawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The environment variable that holds the [`Settings`], as JSON.
pub const SETTINGS_VARIABLE: &str = "CLRIG_SETTINGS";

/// The name of the library's [`Serve`] function.
pub const SERVE_SYMBOL: &[u8] = b"clrigServe";

/// The function that answers a [`Request`]. It takes the request as JSON, and returns a `Result<Reply, String>` as
/// JSON, in a string that is never freed.
pub type Serve = unsafe extern "C" fn(*const c_char) -> *const c_char;

/// Work that the command leaves to the library, so that it need not link the simulator itself.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Check that these settings are usable.
    CheckSettings(Settings),
    /// Describe each kind of finding. The reply holds a JSON object, with a sentence for the name of each kind.
    DescribeKinds,
    /// Build a file of OpenCL C, or a GLSL compute shader. The reply holds the build log.
    Build {
        /// The device to compile for, named as in [`Settings::profile`].
        profile: Option<String>,
        /// The file's path.
        file: OsString,
        /// The build options.
        options: OsString,
        /// Whether the reply is to hold the program's IR too.
        emits_ir: bool,
    },
    /// Add up the coverage of several processes. The reply holds the text of the lcov tracefile.
    SumCoverage {
        /// The contents of each process's [`Message::Coverage`].
        parts: Vec<String>,
        /// The path of the tracefile, if the kernels' sources are to be saved beside it.
        tracefile: Option<OsString>,
    },
    /// Work out what `clrig vary` does next. The reply holds a [`Step`], as JSON.
    Vary(Variation),
    /// Make this file an empty recording, to which the processes of a run can add.
    StartRecording(OsString),
    /// Find the system's library of OpenCL. If it takes no layers, the reply holds its path.
    FindLibraryWithoutLayers,
    /// Open a recording, and do something with it.
    Replay(Playback, Task),
}

/// A recording, and how it is to be replayed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Playback {
    /// The recording's path.
    pub file: OsString,
    /// The simulator's settings. Unless they name a profile, the device is the recorded one.
    pub settings: Settings,
    /// The most bytes that the device may have in use, and likewise the host.
    pub memory_limit: Option<u64>,
}

/// What is done with a recording.
#[derive(Debug, Serialize, Deserialize)]
pub enum Task {
    /// Compare its results. The reply holds the report.
    Compare {
        /// Whether to use the system's driver.
        is_real: bool,
        /// The share by which floating numbers may differ.
        tolerance: Option<f64>,
    },
    /// List its launches. The reply holds the list.
    List,
    /// Write one launch alone. The reply holds the kernel's name.
    Extract {
        /// The launch's number.
        launch: u64,
        /// The files to write, each with its form.
        outputs: Vec<(Form, OsString)>,
    },
    /// Run the debugger on stdin and stdout.
    Debug {
        /// Whether it speaks the Debug Adapter Protocol.
        is_adapter: bool,
    },
}

/// A form in which one launch can be written.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Form {
    /// A recording.
    Recording,
    /// A C program.
    C,
    /// A Rust test.
    Rust,
}

/// The answer to a [`Request`].
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    /// The text that the request asks for.
    pub text: String,
    /// Whether a build failed, or a replay found a defect or a difference.
    pub has_failed: bool,
    /// Whether a part of a recording could not be replayed.
    pub is_partial: bool,
    /// Whether the file that was built is a shader, to which no build options apply.
    pub is_shader: bool,
    /// The IR of a program that was built, as text, if the request asked for it.
    pub ir: Option<String>,
}

/// The state of `clrig vary`, from which the library works out the next [`Step`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Variation {
    /// The settings of the simulator that is varied.
    pub base: Settings,
    /// The names of the only settings to vary, unless it is empty.
    pub only: Vec<String>,
    /// The names of the settings that are not varied.
    pub skip: Vec<String>,
    /// Whether several runs can go on at once.
    pub is_parallel: bool,
    /// Whether each run so far passed, in the order in which they were asked for.
    pub results: Vec<bool>,
}

/// What `clrig vary` does next. It and the types in it read what the simulator's types of the same names write.
#[derive(Debug, Deserialize)]
pub enum Step {
    /// Run the program, and ask again.
    Run {
        /// The simulator of each run.
        variants: Vec<Variant>,
        /// Whether the runs may go on at the same time.
        is_parallel: bool,
    },
    /// Report these. There are none if every run passed.
    Done(Vec<Verdict>),
}

/// The ways in which one run's simulator differs from the base.
#[derive(Clone, Debug, Deserialize)]
pub struct Variant {
    /// Each choice, as `setting=value`.
    pub choices: Vec<String>,
    /// The seed, if it is not the base's.
    pub seed: Option<u64>,
}

/// One reason why runs of `clrig vary` failed.
#[derive(Debug, Deserialize)]
pub struct Verdict {
    /// What is at fault.
    pub blame: Blame,
    /// The words that follow "the program".
    pub phrase: String,
    /// Further facts, and the cure.
    pub notes: Vec<String>,
    /// The number of a run that shows the failure, counting from 0.
    pub failing_run: usize,
    /// The number of the run that is most like it and passes, if any does.
    pub passing_run: Option<usize>,
    /// The choices that avoid the failure, as `setting=value`.
    pub needs: Vec<String>,
}

/// What a [`Verdict`] holds to be at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Blame {
    /// Some choices make the program fail.
    Choices,
    /// The program fails whatever is chosen, always or at random.
    Program,
    /// Copies of the program disturb each other, which fails nothing.
    Copies,
}

/// How the library is to behave.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Where each process sends its [`Message`]s. Without it, findings go to stderr.
    pub journal: Option<Address>,
    /// The kinds of finding that are not reported.
    pub allow: Vec<String>,
    /// The kinds whose hazards and explanations fail the run. The word `all` stands for every kind.
    pub deny: Vec<String>,
    /// The device to imitate: a built-in profile's name, or a file.
    pub profile: Option<String>,
    /// The choices that change the profile, each as `setting=value`.
    pub choices: Vec<String>,
    /// The folder from which a relative path to a profile starts. Without it, each process uses its working directory.
    pub folder: Option<PathBuf>,
    /// The seed that picks the order of commands and work-groups, where the specification leaves it open.
    pub seed: Option<u64>,
    /// The steps that a kernel may take before it counts as stuck.
    pub step_budget: Option<u64>,
    /// The most threads for one launch.
    pub threads: Option<usize>,
    /// Whether to interpret every kernel.
    pub no_jit: bool,
    /// How long a wait may last before it counts as a deadlock.
    pub deadlock_timeout: Option<Duration>,
    /// Whether to send [`Message::Coverage`].
    pub coverage: bool,
    /// Whether each [`Source`] is to hold its text.
    pub sources: bool,
    /// Whether to send [`Message::Progress`].
    pub progress: bool,
    /// The faults to inject, written as for `--fail`.
    pub faults: Vec<String>,
    /// Whether to send [`Message::Trace`].
    pub trace: bool,
    /// Whether to send [`Message::Call`].
    pub list_calls: bool,
    /// The absolute path of the recording to which each process adds its calls.
    pub record: Option<OsString>,
    /// A library of OpenCL that takes no layers. Calls that are made by name go through our layer to it, and not to the
    /// simulator.
    pub real_library: Option<PathBuf>,
}

/// What one process of the program tells the command.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// A process has started its simulator.
    Started,
    /// A finding, sent as soon as it first arises.
    Finding(Finding),
    /// A finding has arisen again. The more often it has, the fewer of its repeats are told.
    Repeats {
        /// The process's id.
        pid: u32,
        /// The finding's [`cause`](Finding::cause).
        cause: String,
        /// The finding's [`defect`](Finding::defect).
        defect: bool,
        /// How often it has now arisen in this process.
        count: u64,
    },
    /// A program was built, compiled or linked, or that failed.
    Build(Build),
    /// Kernels have begun to run. The first launches of a process are told one by one, and later ones in batches.
    Launches {
        /// The process's id.
        pid: u32,
        /// The number of launches since the process last sent this message.
        count: u64,
        /// Whether the process may run its next kernels without telling at once.
        may_hold_back: bool,
    },
    /// How far a long launch has come, or `None` when it has ended.
    Progress(Option<Progress>),
    /// All the findings of a process once more, with their final counts. It is sent as the process exits.
    Totals(Vec<Finding>),
    /// The coverage of a process's kernels, sent as it exits. It is a `clrig_mock::Coverage` as JSON, which the command
    /// hands back unread in [`Request::SumCoverage`].
    Coverage(String),
    /// A fault fired.
    Injection(Injection),
    /// Something could not be recorded.
    Unrecorded(String),
    /// Events of a Chrome trace.
    Trace(Vec<Value>),
    /// The program made a call. A sweep learns from these which calls there are to fail.
    Call {
        /// The process's id.
        pid: u32,
        /// The function's name.
        name: String,
    },
}

/// One call that builds, compiles or links a program.
#[derive(Debug, Serialize, Deserialize)]
pub struct Build {
    /// The function's name.
    pub call: String,
    /// Whether the call made a program. Compiling alone makes only a part of one.
    pub makes_program: bool,
    /// The program's sources. There is one, unless several programs were linked.
    pub sources: Vec<Source>,
    /// The options that the call was given.
    pub options: String,
    /// The build log and where the call was made, if it failed.
    pub failure: Option<(String, Origin)>,
}

/// One source of a program.
#[derive(Debug, Serialize, Deserialize)]
pub struct Source {
    /// The name by which findings refer to it, which depends on its text alone.
    pub name: String,
    /// The options with which it was compiled.
    pub options: String,
    /// Its bytes, if [`Settings::sources`] asks for them.
    pub text: Option<Vec<u8>>,
}

/// How far a launch has come.
#[derive(Debug, Serialize, Deserialize)]
pub struct Progress {
    /// The kernel's name.
    pub kernel: String,
    /// How many work-groups have ended.
    pub groups_done: u64,
    /// How many work-groups the launch has.
    pub groups: u64,
    /// How long the launch has been running.
    pub elapsed: Duration,
}

/// The thread on which something happened.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    /// The process's id.
    pub pid: u32,
    /// The process's executable.
    pub program: String,
    /// The thread's name, as the system has it.
    pub thread: String,
    /// The system's number for the thread, since many threads may have one name.
    pub thread_id: u64,
}

/// A finding, as `--report` writes it: the serialised fields of `clrig_mock::Finding`, with `defect`, `origin` and
/// `rendered` added.
///
/// Only the members that the command reads are named here. The others pass through [`rest`](Self::rest), so a new field
/// of the simulator's finding reaches the report with no change to this crate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// The name of its kind, such as `out-of-bounds`.
    pub kind: String,
    /// `defect`, `hazard` or `explanation`.
    pub grade: String,
    /// Whether it fails the run unless a baseline lists it: it is a defect, or its kind is denied.
    pub defect: bool,
    /// A key that is equal for the repeats of one cause, in any process.
    pub cause: String,
    /// The kernel that took part, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// What the finding is about, in words that stay the same when lines move or sizes change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// If the baseline lists the finding, the reason that its entry gives, which may be empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
    /// What happened, in one line.
    pub message: String,
    /// How often it happened.
    pub count: u64,
    /// The places in kernel source, the main one first.
    pub locations: Vec<Value>,
    /// The process and the thread in which it was found.
    pub origin: Origin,
    /// The whole report, as printed.
    pub rendered: String,
    /// The members that the command only copies into the report.
    #[serde(flatten)]
    pub rest: Value,
}

impl Finding {
    /// Makes a defect that stands for a failure of clrig's own, so that the run cannot pass.
    pub fn internal(message: String, origin: Origin) -> Self {
        Self {
            kind: "internal".into(),
            grade: "defect".into(),
            defect: true,
            cause: format!("internal: {message}"),
            kernel: None,
            variable: None,
            baseline: None,
            rendered: format!("error[internal]: {message}"),
            message,
            count: 1,
            locations: Vec::new(),
            origin,
            // Version 1 of the report has these members in every finding. Those that were added later are optional.
            rest: json!({ "seed": null, "work_item": null, "objects": [], "notes": [], "call": null, "code": null }),
        }
    }

    /// The word with which it is printed: `error` or `warning`.
    pub fn level(&self) -> &'static str {
        if self.defect { "error" } else { "warning" }
    }

    /// Whether no baseline lists it.
    pub fn is_new(&self) -> bool {
        self.baseline.is_none()
    }

    /// Whether it fails the run.
    pub fn fails(&self) -> bool {
        self.defect && self.is_new()
    }
}

/// A fault that fired, as `--report` writes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Injection {
    /// The fault's position among those given, counting from 0.
    pub fault: usize,
    /// The function whose call was affected.
    pub call: String,
    /// The code that the call or its command failed with, if it did.
    pub code: Option<String>,
    /// The calling function and line, as far as the program's symbols tell. It is given only for the first firing of a
    /// fault in each process.
    pub site: Option<String>,
    /// Where it fired.
    pub origin: Origin,
}

/// How a process finds the journal, which is the pipe that leads to the command.
///
/// There are several ways, because a test runner may cut any one of them by closing descriptors or by emptying a
/// folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Address {
    /// The descriptor that the program inherits.
    pub descriptor: RawFd,
    /// Paths that open the pipe.
    pub paths: Vec<PathBuf>,
    /// The pipe's device and inode. They are checked because a descriptor or a path may have come to mean another file.
    pub identity: (u64, u64),
}

impl Address {
    /// Whether `file` is the pipe.
    pub fn is_of(&self, file: &Metadata) -> bool {
        file.file_type().is_fifo() && (file.dev(), file.ino()) == self.identity
    }
}

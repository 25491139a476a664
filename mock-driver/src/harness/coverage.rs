//! Sums the coverage of every simulator in one run of the tests, into the file that `CLRIG_COVERAGE` names.
//!
//! A process adds up its own simulators, and adds that to the run's sum when it exits. The sum is kept beside the
//! tracefile, under a lock and with the name of its run. A process of another run starts it afresh.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::{env, mem};

use crate::host::at_exit::Registration;
use crate::report::{Coverage, FileCounts};

const FILE_VARIABLE: &str = "CLRIG_COVERAGE";
const RUN_VARIABLE: &str = "CLRIG_COVERAGE_RUN";

struct Sum {
    tracefile: PathBuf,
    /// The name that all the processes of this run share.
    run: String,
    /// The counts of this process that are not yet in the file.
    unsaved: Mutex<Coverage>,
    _at_exit: Registration,
}

static SUM: OnceLock<Result<Option<Sum>, String>> = OnceLock::new();

/// Tells whether coverage is summed. The first call writes the files, so that a bad path fails a test at once.
pub fn begin() -> Result<bool, String> {
    let sum = SUM.get_or_init(|| {
        let Some(name) = env::var_os(FILE_VARIABLE).filter(|name| !name.is_empty()) else { return Ok(None) };
        let (tracefile, run) = (workspace().join(name), name_of_run()?);
        let sum = Sum { tracefile, run, unsaved: Mutex::default(), _at_exit: Registration::new(save) };
        sum.save().map(|()| Some(sum))
    });
    sum.as_ref().map(Option::is_some).map_err(String::clone)
}

/// Adds the counts of a simulator that has ended, if coverage is summed.
pub fn add(counts: impl FnOnce() -> Coverage) {
    if let Some(Ok(Some(sum))) = SUM.get() {
        let counts = counts();
        sum.unsaved.lock().unwrap_or_else(PoisonError::into_inner).merge(counts);
    }
}

/// Writes the counts that have been added, and gives a line for stderr if that fails.
pub fn save() -> Option<String> {
    SUM.get()?.as_ref().ok()?.as_ref()?.save().err().map(|error| format!("error: {error}\n"))
}

impl Sum {
    fn save(&self) -> Result<(), String> {
        let counts = mem::take(&mut *self.unsaved.lock().unwrap_or_else(PoisonError::into_inner));
        self.write(&counts).map_err(|why| format!("{FILE_VARIABLE}: cannot write {}: {why}", self.tracefile.display()))
    }

    fn write(&self, counts: &Coverage) -> io::Result<()> {
        if fs::metadata(&self.tracefile).is_ok_and(|file| !file.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        self.tracefile.parent().map_or(Ok(()), fs::create_dir_all)?;
        let path = self.tracefile.with_added_extension("sum");
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
        file.lock()?;
        let (heading, mut saved) = (format!("run {:?}\n", self.run), Vec::new());
        file.read_to_end(&mut saved)?;
        let of_this_run = String::from_utf8_lossy(saved.strip_prefix(heading.as_bytes()).unwrap_or_default());
        let damaged = || io::Error::other(format!("{} is damaged", path.display()));
        let mut sum = FileCounts::parse(&of_this_run).ok_or_else(damaged)?;
        sum.add_from_here(&counts.by_file(&self.tracefile)?)?;

        file.set_len(0).and_then(|()| file.rewind())?;
        file.write_all(format!("{heading}{sum}").as_bytes())?;
        fs::write(self.tracefile.with_added_extension("missed"), sum.missed().map(|it| it + "\n").collect::<String>())?;
        fs::write(&self.tracefile, sum.lcov())
    }
}

/// Gives the folder from which a relative path starts. Cargo runs each package's tests in that package's folder, so the
/// working directory would give each package a file of its own.
fn workspace() -> PathBuf {
    let here = env::current_dir().unwrap_or_default();
    here.ancestors().find(|folder| folder.join("Cargo.lock").is_file()).unwrap_or(&here).into()
}

fn name_of_run() -> Result<String, String> {
    let named =
        [RUN_VARIABLE, "NEXTEST_RUN_ID"].into_iter().find_map(|it| env::var(it).ok().filter(|it| !it.is_empty()));
    named.or_else(cargo_process).ok_or_else(|| {
        format!(
            "{FILE_VARIABLE}: this system does not tell one run from the next; give {RUN_VARIABLE} a new value for each"
        )
    })
}

/// Names the nearest `cargo` above this process, or this process itself if there is none, by its number and the moment
/// of its start. Only Linux and Android tell these.
fn cargo_process() -> Option<String> {
    let status = |pid: &str| {
        let line = fs::read_to_string(Path::new("/proc").join(pid).join("stat")).ok()?;
        let (head, fields) = line.rsplit_once(") ")?;
        let (pid, command) = head.split_once(" (")?;
        let fields = Vec::from_iter(fields.split(' '));
        Some((format!("{pid} at {}", fields.get(19)?), command == "cargo", (*fields.get(1)?).to_owned()))
    };
    let own = status("self")?;
    let mut line = std::iter::successors(Some(own.clone()), |(.., parent)| status(parent));
    Some(line.find(|&(_, is_cargo, _)| is_cargo).unwrap_or(own).0)
}

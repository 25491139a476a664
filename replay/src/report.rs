//! The outcome of a replay, and its words.

use std::fmt::{self, Display};

use clrig::raw::ErrorCode;
use clrig_mock::Finding;

use crate::compare::{Blame, Command, Mismatch, Tally};

/// How many differences a report shows in full.
const DIFFERENCES_SHOWN: usize = 5;

/// What a replay has found. It displays as the text that `clrig replay` prints.
#[derive(Debug, Default)]
#[must_use = "a defect or a difference does not fail a test by itself"]
pub struct Report {
    pub(crate) findings: Vec<Finding>,
    pub(crate) differences: Vec<Difference>,
    pub(crate) warnings: Vec<String>,
    /// Why some calls could not be replayed.
    pub(crate) gaps: Vec<String>,
    pub(crate) tally: Tally,
    pub(crate) device: String,
    pub(crate) calls: u64,
    pub(crate) launches: u64,
}

/// A way in which the replay and the recorded device disagree. It displays as its whole report.
#[derive(Clone, Debug)]
pub struct Difference {
    call: u64,
    launch: Option<u64>,
    kernel: Option<(String, usize)>,
    element: Option<(String, [String; 2])>,
    message: String,
    notes: Vec<String>,
    blame: Option<Blame>,
    /// Whether there is some defect, though none that is known to bear on this.
    pub(crate) has_other_defect: bool,
    /// How many later results differ in the same kernel and argument.
    repeats: u64,
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Difference {
    /// Describes numbers that differ in the result that `read` gave. `here` names what the replay ran on.
    pub(crate) fn of_result(mismatch: Mismatch, read: Command, blame: Option<Blame>, here: &str) -> Self {
        let Mismatch { writer, count, name, offset, ty, values, .. } = mismatch;
        let command = writer.as_ref().map_or(read, |writer| writer.command);
        let argument = writer.as_ref().and_then(|writer| writer.argument.as_ref());
        let mut difference = Self::of_call(
            command,
            match (command.launch, argument) {
                (Some(launch), Some((kernel, ..))) => {
                    format!("launch {launch}, of kernel `{kernel}`, gave another result on the recorded device")
                }
                _ if writer.is_some() => {
                    format!("what {} wrote came back changed on the recorded device", command.entry)
                }
                _ => format!("{} gave other bytes on the recorded device", read.entry),
            },
        );
        let [recorded, ours] = &values;
        let subject = match argument {
            Some((_, _, index)) => format!("in argument {index}, the {} `{name}`", ty.name()),
            None => name.clone(),
        };
        difference.notes.push(format!("{subject} was {recorded} there, and is {ours} {here}"));
        let all = if count == 1 {
            "the only value that differs".into()
        } else {
            format!("the first of {count} values that differ")
        };
        difference.notes.push(format!("it is at byte {offset} of the result of {read}, and is {all}"));
        difference.notes.extend(writer.is_some().then(|| format!("it was written by {command}")));
        difference.kernel = argument.map(|(kernel, _, index)| (kernel.clone(), *index));
        difference.blame = writer.as_ref().and_then(|writer| writer.blame.clone()).or(blame);
        Self { element: Some((name, values)), ..difference }
    }

    pub(crate) fn of_refusal(command: Command, code: ErrorCode, here: &str) -> Self {
        let mut difference =
            Self::of_call(command, format!("{command} succeeded on the recorded device, and gives {code} {here}"));
        difference.notes.push("the replay of its process ends there".into());
        difference
    }

    pub(crate) fn of_failure(command: Command, code: ErrorCode, blame: Option<Blame>) -> Self {
        let place = command.caller.place().map(|place| format!(" {place}")).unwrap_or_default();
        let message = format!("a command failed on the recorded device, where {}{place} gave {code}", command.entry);
        Self { blame, ..Self::of_call(command, message) }
    }

    fn of_call(Command { call, launch, .. }: Command, message: String) -> Self {
        let (kernel, element, notes, blame) = Default::default();
        Self { call, launch, kernel, element, message, notes, blame, has_other_defect: false, repeats: 0 }
    }

    /// The number of the call that is at fault, counting from 1. For a result, it is the call that wrote the bytes.
    pub fn call(&self) -> u64 {
        self.call
    }

    /// The number of that call among the launches, if it is one. [`Replay::extract`](crate::Replay::extract) takes it.
    pub fn launch(&self) -> Option<u64> {
        self.launch
    }

    /// The name of the kernel that wrote the bytes, and the index of the argument that they are behind.
    pub fn argument(&self) -> Option<(&str, usize)> {
        self.kernel.as_ref().map(|(kernel, index)| (&**kernel, *index))
    }

    /// The first element that differs, such as `out[3].y`, with its recorded value and its value in the replay.
    pub fn element(&self) -> Option<[&str; 3]> {
        self.element.as_ref().map(|(name, [recorded, ours])| [&**name, recorded, ours])
    }

    /// Whether the bytes come from a command that has a defect, or from the results of one.
    pub fn is_explained(&self) -> bool {
        self.blame.is_some()
    }
}

impl Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "error[difference]: {}", self.message)?;
        self.notes.iter().try_for_each(|note| writeln!(formatter, "   = {note}"))?;
        if self.repeats > 0 {
            writeln!(formatter, "   = the same happens in {}", counted(self.repeats, "later result"))?;
        }
        match (&self.blame, self.has_other_defect) {
            (Some(blame), _) => writeln!(formatter, "   = the finding {blame} explains it"),
            (None, true) => {
                writeln!(formatter, "   = no finding is about this command, but a defect above may be the cause")
            }
            (None, false) => writeln!(formatter, "   = no finding explains it"),
        }
    }
}

impl Report {
    /// Adds a difference, or counts it with an earlier one in the same kernel and argument.
    pub(crate) fn add(&mut self, difference: Difference) {
        let is_alike = |known: &&mut Difference| match &difference.kernel {
            Some(_) => known.kernel == difference.kernel && known.blame == difference.blame,
            None => known.message == difference.message,
        };
        match self.differences.iter_mut().find(is_alike) {
            Some(known) if known.call > difference.call => {
                *known = Difference { repeats: known.repeats + 1, ..difference }
            }
            Some(known) => known.repeats += 1,
            None => self.differences.push(difference),
        }
    }

    /// The simulator's findings, with its hazards and explanations. A replay on a real driver has none.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The differences, in the order of the commands at fault. There is one for each kernel and argument.
    pub fn differences(&self) -> &[Difference] {
        &self.differences
    }

    /// Whether there is a defect or a difference.
    pub fn has_failed(&self) -> bool {
        !self.differences.is_empty() || self.findings.iter().any(Finding::is_defect)
    }

    /// Whether all that the recording holds could be replayed. It is false if the program did something that cannot be
    /// recorded, or made no call. A recording that is merely cut short counts as complete, and draws a warning.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty()
    }
}

impl Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| writeln!(formatter, "{}\n", finding.to_string().trim_end()))?;
        self.warnings.iter().try_for_each(|warning| writeln!(formatter, "warning: {warning}\n"))?;
        self.differences
            .iter()
            .take(DIFFERENCES_SHOWN)
            .try_for_each(|difference| writeln!(formatter, "{difference}"))?;
        self.gaps.iter().try_for_each(|gap| writeln!(formatter, "error: {gap}\n"))?;

        let Tally { results, bytes, undefined, unordered, near, rounded } = self.tally;
        let launches = format!("{} launch{}", self.launches, if self.launches == 1 { "" } else { "es" });
        let defects = counted(self.findings.iter().filter(|finding| finding.is_defect()).count() as u64, "defect");
        let differences = counted(self.differences.len() as u64, "difference");
        writeln!(
            formatter,
            "replayed {} with {launches} from {}: {defects}, {differences}",
            counted(self.calls, "call"),
            self.device
        )?;
        write!(formatter, "   = compared {} in {}", counted(bytes, "byte"), counted(results, "result"))?;
        for (count, noun, words) in [
            (undefined, "byte", "left out as undefined"),
            (unordered, "byte", "left out as depending on the schedule"),
            (near, "value", "different within the tolerance"),
            (rounded, "value", "different by no more than another legal rounding changes them"),
        ] {
            if count > 0 {
                write!(formatter, "\n   = {} {words}", counted(count, noun))?;
            }
        }
        Ok(())
    }
}

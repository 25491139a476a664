//! Turns the state of a [`Search`] into the next runs, or into its verdicts, in the words that both the command and a
//! Rust test print.

use std::collections::HashSet;

use super::axes::{self, Axis, Choice, SEED, Scope};
use super::search::{Batch, Cause, Search};
use crate::builder::Builder;
use crate::profile::{GROUP_SIZE, KERNEL_GROUP_SIZE, Values};

/// If this many runs fail beside others, and no run fails alone, that is taken to be no accident.
const DISTURBED_RUNS: usize = 4;

/// What to do next.
#[derive(Debug)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize))]
pub enum Step {
    /// Run the program on each of these, at the same time if `is_parallel`, and ask again.
    Run { variants: Vec<Variant>, is_parallel: bool },
    /// Report these. There are none if every run passed.
    Done(Vec<Verdict>),
}

/// The ways in which one run's simulator differs from the base.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize))]
pub struct Variant {
    /// Each choice, as `setting=value`.
    pub choices: Vec<String>,
    pub seed: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize))]
pub enum Blame {
    /// Some choices make the program fail.
    Choices,
    /// The program fails whatever is chosen, always or at random.
    Program,
    /// Copies of the program disturb each other. That is no fault of its OpenCL code, and fails nothing.
    Copies,
}

/// One reason why runs failed.
#[derive(Debug)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize))]
pub struct Verdict {
    pub blame: Blame,
    /// The words that follow "the program", such as "fails when sub-groups have 16 work-items; passes with 32".
    pub phrase: String,
    pub notes: Vec<String>,
    /// The number of a run that shows the failure, counting from 0.
    pub failing_run: usize,
    /// The number of the run that is most like it and passes, if any does.
    pub passing_run: Option<usize>,
    /// The choices that avoid the failure, as `setting=value`.
    pub needs: Vec<String>,
}

impl Builder {
    /// Gives the next step in varying this simulator, for a search whose runs so far have had these `results`.
    /// `is_parallel` says whether the caller can make several runs at once.
    #[doc(hidden)]
    pub fn vary(&self, scope: &Scope, is_parallel: bool, results: &[bool]) -> Result<Step, String> {
        let axes = axes::axes(&self.settings.profile, self.settings.seed, scope)?;
        let mut search = Search::new(&axes, results);
        Ok(match search.causes(is_parallel) {
            Ok(causes) => Step::Done(search.verdicts(causes)),
            Err(Batch { devices, is_parallel }) => {
                Step::Run { variants: devices.iter().map(|device| search.variant(device)).collect(), is_parallel }
            }
        })
    }
}

impl Search<'_> {
    fn variant(&self, device: &[Choice]) -> Variant {
        let mut variant = Variant::default();
        for &Choice { axis, value } in device {
            match &self.axes[axis] {
                Axis { name: SEED, .. } => variant.seed = Some(value),
                Axis { name, values, .. } => variant.choices.push(format!("{name}={}", values.text(value))),
            }
        }
        variant
    }

    fn verdicts(&self, mut causes: Vec<Cause>) -> Vec<Verdict> {
        let position =
            |name| causes.iter().position(|it| matches!(it.device[..], [one] if self.axis(one).name == name));
        let limits = position(KERNEL_GROUP_SIZE).zip(position(GROUP_SIZE));
        let mut verdicts = Vec::from_iter(causes.iter().map(|cause| self.blaming(cause)));
        if causes.first().is_some_and(|cause| !cause.base_passes) {
            // These causes are all cures for the one failure of the base device.
            verdicts.truncate(1);
            let others = causes.drain(1..).map(|other| format!("it also passes when {}", self.clauses(&other.device)));
            verdicts[0].notes.extend(others);
        } else if let Some((of_kernel, of_device)) = limits {
            // A device's limit is its kernels' too, so it is the same failure if the same sizes fail.
            let [one, other] = [of_kernel, of_device].map(|index| causes[index].device[0].value);
            if one == other {
                let needs = verdicts.remove(of_device).needs;
                verdicts[of_kernel].needs.extend(needs);
            }
        }
        verdicts.extend(self.blaming_no_choice());
        verdicts
    }

    fn blaming(&self, Cause { device, base_passes }: &Cause) -> Verdict {
        let base = Vec::from_iter(device.iter().map(|&choice| Choice { value: self.axis(choice).base, ..choice }));
        let (failing, mut passing) = if *base_passes { (device.clone(), base) } else { (base, device.clone()) };
        let (failing_run, mut passing_run) = (self.latest_of(&failing), self.latest_of(&passing));
        let mut notes = Vec::new();
        let contrast = if let [bad] = failing[..] {
            let (passed, failed): (Vec<_>, Vec<_>) =
                axes::choices(self.axes, bad.axis).partition(|&other| self.runs[self.latest_of(&[other])].passed);
            let Axis { name, values, .. } = self.axis(bad);
            // Of the numbers that pass, the one nearest to the failure tells best what the program needs.
            let ends = [bad.value, passing[0].value];
            let is_between = |other: &&Choice| (ends[0].min(ends[1])..ends[0].max(ends[1])).contains(&other.value);
            let nearer = passed.iter().filter(is_between).min_by_key(|other| other.value.abs_diff(bad.value));
            if let (Values::Numbers { .. }, Some(&nearer), false) = (values, nearer, *name == SEED) {
                (passing[0], passing_run) = (nearer, self.latest_of(&[nearer]));
            }
            let others = Vec::from_iter(failed.iter().filter(|&&other| other != bad).map(|it| values.text(it.value)));
            notes.extend((!others.is_empty()).then(|| format!("it also fails with {name} {}", others.join(", "))));
            match values {
                Values::Numbers { .. } => format!("with {}", passing[0].value),
                Values::Words(_) => format!("when {}", self.clauses(&passing)),
            }
        } else if *base_passes {
            format!("without any one of these {}", failing.len())
        } else {
            format!("only when {}", self.clauses(&passing))
        };
        let mut cures = Vec::from_iter(failing.iter().map(|&choice| self.axis(choice).cure.to_owned()));
        cures.dedup();
        notes.extend(cures);
        // Doing without one choice of a combination is enough.
        let needed = if *base_passes { &passing[..1] } else { &passing[..] };
        Verdict {
            blame: Blame::Choices,
            phrase: format!("fails when {}; passes {contrast}", self.clauses(&failing)),
            notes,
            failing_run,
            passing_run: Some(passing_run),
            needs: self.variant(needed).choices,
        }
    }

    /// Describes the failures that no choice explains, if there are any.
    fn blaming_no_choice(&self) -> Option<Verdict> {
        let verdict = |blame, phrase: &str, note: String, failing_run| Verdict {
            blame,
            phrase: phrase.into(),
            notes: vec![note],
            failing_run,
            passing_run: self.runs.iter().position(|run| run.passed),
            needs: Vec::new(),
        };
        if !self.runs.iter().any(|run| run.passed) {
            let count = HashSet::<_>::from_iter(self.runs.iter().map(|run| &run.device)).len();
            let note = format!("none of the {count} devices and schedules passes, so no choice is to blame");
            return Some(verdict(Blame::Program, "fails on every device that was tried", note, 0));
        }
        let (first, count) = (self.stray_failures().next()?, self.stray_failures().count());
        let tally = format!("{count} of {} runs failed on a device on which another run passed", self.runs.len());
        Some(if let Some(run) = self.random_failure() {
            verdict(Blame::Program, "fails at random, with no change in the device", tally, run)
        } else if count >= DISTURBED_RUNS {
            let note = format!("{tally}, and none of them ran alone; they may share a file or a port, or lack memory");
            verdict(Blame::Copies, "fails when copies of it run in parallel", note, first)
        } else {
            verdict(Blame::Program, "fails at random, or when copies of it run in parallel", tally, first)
        })
    }

    fn axis(&self, choice: Choice) -> &Axis {
        &self.axes[choice.axis]
    }

    /// Gives the number of the latest run with these choices, of which some may be the base device's own.
    fn latest_of(&self, choices: &[Choice]) -> usize {
        let device = Vec::from_iter(choices.iter().copied().filter(|&choice| choice.value != self.axis(choice).base));
        self.latest(&device).expect("the survey has run the base device, each single choice and each cause")
    }

    fn clauses(&self, choices: &[Choice]) -> String {
        Vec::from_iter(choices.iter().map(|&choice| self.axis(choice).values.clause(choice.value))).join(" and ")
    }
}

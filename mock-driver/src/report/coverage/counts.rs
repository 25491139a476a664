//! The counts of one source, and their record in an lcov tracefile.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "internal-serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Counts {
    /// The calls of each function, by its name and then its line. The name is not enough, since overloads share one, as
    /// may functions on the two sides of an `#if`.
    functions: BTreeMap<String, BTreeMap<u32, u64>>,
    /// How often each line that holds code has run.
    lines: BTreeMap<u32, u64>,
    /// How often each condition went each way, by its line and then by a key that tells that line's conditions apart.
    branches: BTreeMap<u32, BTreeMap<String, Vec<u64>>>,
}

impl Counts {
    pub fn add_function(&mut self, name: String, line: u32, calls: u64) {
        *self.functions.entry(name).or_default().entry(line).or_default() += calls;
    }

    /// Raises a line's count to at least `runs`. Within one program, a line counts as having run as often as the
    /// operation on it that ran most.
    pub fn raise_line(&mut self, line: u32, runs: u64) {
        self.lines.entry(line).and_modify(|most| *most = runs.max(*most)).or_insert(runs);
    }

    pub fn add_branch(&mut self, line: u32, condition: String, ways: &[u64]) {
        let sums = self.branches.entry(line).or_default().entry(condition).or_insert(vec![0; ways.len()]);
        sums.iter_mut().zip(ways).for_each(|(sum, count)| *sum += count);
    }

    pub fn merge(&mut self, other: &Self) {
        for (name, lines) in &other.functions {
            lines.iter().for_each(|(&line, &calls)| self.add_function(name.clone(), line, calls));
        }
        for (&line, runs) in &other.lines {
            *self.lines.entry(line).or_default() += runs;
        }
        for (&line, conditions) in &other.branches {
            conditions.iter().for_each(|(condition, ways)| self.add_branch(line, condition.clone(), ways));
        }
    }

    pub fn line(&self, line: u32) -> Option<u64> {
        self.lines.get(&line).copied()
    }

    /// Adds one line of the text as which counts display. It returns `None` for any other line.
    pub fn add_line_of_text(&mut self, text: &str) -> Option<()> {
        let [kind, line, counts, name] = <[&str; 4]>::try_from(Vec::from_iter(text.splitn(4, ' '))).ok()?;
        let line = line.parse().ok()?;
        let counts: Vec<u64> = counts.split(',').map(str::parse).collect::<Result<_, _>>().ok()?;
        match kind {
            "function" => self.add_function(name.into(), line, counts[0]),
            "line" => self.raise_line(line, counts[0]),
            "branch" => self.add_branch(line, name.into(), &counts),
            _ => return None,
        }
        Some(())
    }

    /// Describes what never ran in the source that is called `file`, in the order of its lines.
    pub fn missed(&self, file: &str) -> Vec<String> {
        let functions = self.functions.iter();
        let mut starts = Vec::from_iter(
            functions.flat_map(|(name, lines)| lines.iter().map(move |(&line, &calls)| (line, calls, name))),
        );
        starts.sort_unstable();
        let unused = starts.iter().filter(|&&(_, calls, _)| calls == 0);
        let mut missed =
            Vec::from_iter(unused.map(|&(line, _, name)| (line, format!("the function `{name}` never ran"))));
        // A line belongs to the last function that starts at or before it. An unused function is listed whole.
        let function = |line: u32| starts[..starts.partition_point(|start| start.0 <= line)].last().copied();
        let lines = Vec::from_iter(self.lines.iter().map(|(&line, &runs)| (line, (runs == 0, function(line)))));
        for stretch in lines.chunk_by(|one, other| one.1 == other.1) {
            let ((first, (never_ran, function)), (last, _)) = (stretch[0], stretch[stretch.len() - 1]);
            if never_ran && function.is_none_or(|(_, calls, _)| calls > 0) {
                let lines = if first == last { "this line".into() } else { format!("lines {first} to {last}") };
                missed.push((first, format!("{lines} never ran")));
            }
        }
        for (&line, conditions) in &self.branches {
            for ways in conditions.values() {
                let (taken, all) = (ways.iter().filter(|&&count| count > 0).count(), ways.len());
                if (1..all).contains(&taken) {
                    missed.push((line, format!("a branch went only {taken} of its {all} ways")));
                }
            }
        }
        missed.sort();
        missed.dedup();
        missed.into_iter().map(|(line, what)| format!("{file}:{line}: {what}")).collect()
    }

    /// Returns the counts as one record of an lcov tracefile, for the source that is called `file`.
    pub fn record(&self, file: &str) -> String {
        let mut text = format!("SF:{}\n", file.replace(['\n', '\r'], " "));
        _ = self.write_functions(&mut text).and(self.write_branches(&mut text)).and(self.write_lines(&mut text));
        text + "end_of_record\n"
    }

    /// Writes the functions. lcov knows a function by its name alone, so those that share a name are written as
    /// `name@line`.
    fn write_functions(&self, text: &mut String) -> fmt::Result {
        let functions = self.functions.iter().flat_map(|(name, lines)| {
            let label = move |line| if lines.len() == 1 { name.clone() } else { format!("{name}@{line}") };
            lines.iter().map(move |(line, calls)| (label(line), line, calls))
        });
        functions.clone().try_for_each(|(name, line, _)| writeln!(text, "FN:{line},{name}"))?;
        functions.clone().try_for_each(|(name, _, calls)| writeln!(text, "FNDA:{calls},{name}"))?;
        write_totals(text, "FN", functions.map(|(.., calls)| calls))
    }

    fn write_branches(&self, text: &mut String) -> fmt::Result {
        for (line, conditions) in &self.branches {
            for (position, ways) in conditions.values().enumerate() {
                let was_reached = ways.iter().any(|&count| count > 0);
                for (way, count) in ways.iter().enumerate() {
                    let taken = if was_reached { count.to_string() } else { "-".into() };
                    writeln!(text, "BRDA:{line},{position},{way},{taken}")?;
                }
            }
        }
        write_totals(text, "BR", self.branches.values().flat_map(BTreeMap::values).flatten())
    }

    fn write_lines(&self, text: &mut String) -> fmt::Result {
        self.lines.iter().try_for_each(|(line, count)| writeln!(text, "DA:{line},{count}"))?;
        write_totals(text, "L", self.lines.values())
    }
}

impl Display for Counts {
    fn fmt(&self, text: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, lines) in &self.functions {
            lines.iter().try_for_each(|(line, calls)| writeln!(text, "function {line} {calls} {name}"))?;
        }
        for (line, conditions) in &self.branches {
            for (condition, ways) in conditions {
                let ways = Vec::from_iter(ways.iter().map(u64::to_string)).join(",");
                writeln!(text, "branch {line} {ways} {condition}")?;
            }
        }
        self.lines.iter().try_for_each(|(line, runs)| writeln!(text, "line {line} {runs} -"))
    }
}

/// Writes how many functions, branches or lines there are, and how many of them ran, such as `LF:10` and `LH:7`.
fn write_totals<'a>(text: &mut String, tag: &str, counts: impl Iterator<Item = &'a u64> + Clone) -> fmt::Result {
    writeln!(text, "{tag}F:{}\n{tag}H:{}", counts.clone().count(), counts.filter(|&&count| count > 0).count())
}

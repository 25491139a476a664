//! Which lines and branches of kernel source have run.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use clrig_compiler::source::Span;
use clrig_interp::Executable;

/// How often each function, line and branch of kernel source has run, counted in work-items.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    files: BTreeMap<String, File>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct File {
    /// By name, with the line of each.
    functions: BTreeMap<String, (u32, u64)>,
    lines: BTreeMap<u32, u64>,
    /// By line and by position among the line's branches, a count for each way.
    branches: BTreeMap<(u32, usize), Vec<u64>>,
}

impl Coverage {
    /// Adds the counts of one built program.
    pub(crate) fn add(&mut self, executable: &Executable) {
        let (counts, sources) = (executable.coverage(), &executable.module().sources);
        let line_of = |span: Span| sources.line(span);
        for (name, span, count) in counts.routines {
            let Some((file, line)) = line_of(span) else { continue };
            self.file(file).functions.entry(name).or_insert((line, 0)).1 += count;
        }
        let mut lines = BTreeMap::new();
        for (place, count) in counts.statements.into_iter().filter_map(|(span, count)| Some((line_of(span)?, count))) {
            lines.entry(place).and_modify(|most: &mut u64| *most = count.max(*most)).or_insert(count);
        }
        for ((file, line), count) in lines {
            *self.file(file).lines.entry(line).or_default() += count;
        }
        let mut seen = BTreeMap::new();
        for (span, ways) in counts.branches {
            let Some((file, line)) = line_of(span) else { continue };
            let position = *seen.entry((file, line)).and_modify(|last| *last += 1).or_insert(0);
            let sums = self.file(file).branches.entry((line, position)).or_default();
            sums.resize(sums.len().max(ways.len()), 0);
            sums.iter_mut().zip(ways).for_each(|(sum, count)| *sum += count);
        }
    }

    fn file(&mut self, name: &str) -> &mut File {
        self.files.entry(name.into()).or_default()
    }

    /// How many work-items ran this line, or `None` if it holds no code.
    pub fn line(&self, file: &str, line: u32) -> Option<u64> {
        self.files.get(file)?.lines.get(&line).copied()
    }

    /// An lcov tracefile, which coverage tools merge with the host program's own.
    pub fn lcov(&self) -> String {
        let mut text = String::new();
        for (name, file) in &self.files {
            _ = file.write_record(&name.replace(['\n', '\r'], " "), &mut text);
        }
        text
    }
}

impl File {
    fn write_record(&self, name: &str, text: &mut String) -> fmt::Result {
        writeln!(text, "SF:{name}")?;
        self.functions.iter().try_for_each(|(name, (line, _))| writeln!(text, "FN:{line},{name}"))?;
        self.functions.iter().try_for_each(|(name, (_, count))| writeln!(text, "FNDA:{count},{name}"))?;
        write_totals(text, "FN", self.functions.values().map(|(_, count)| count))?;
        for ((line, position), ways) in &self.branches {
            let was_reached = ways.iter().any(|&count| count > 0);
            for (way, count) in ways.iter().enumerate() {
                let taken = if was_reached { count.to_string() } else { "-".into() };
                writeln!(text, "BRDA:{line},{position},{way},{taken}")?;
            }
        }
        write_totals(text, "BR", self.branches.values().flatten())?;
        self.lines.iter().try_for_each(|(line, count)| writeln!(text, "DA:{line},{count}"))?;
        write_totals(text, "L", self.lines.values())?;
        writeln!(text, "end_of_record")
    }
}

/// How many were found, and how many were hit.
fn write_totals<'a>(text: &mut String, tag: &str, counts: impl Iterator<Item = &'a u64> + Clone) -> fmt::Result {
    writeln!(text, "{tag}F:{}\n{tag}H:{}", counts.clone().count(), counts.filter(|&&count| count > 0).count())
}

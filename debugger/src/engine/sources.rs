//! The source files of a recording, and the line that each instruction belongs to.

use std::collections::{BTreeMap, BTreeSet};

use clrig_compiler::ir::{Exit, Module, RoutineId};
use clrig_compiler::source::Span;
use clrig_interp::inspect::Position;

/// A line of source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Line {
    /// A position in [`Survey::files`](super::Survey::files).
    pub file: usize,
    /// The line's number, from 1.
    pub number: u32,
}

/// A source file. Programs that have the same text under the same name share one.
#[derive(Debug)]
pub struct SourceFile {
    /// The name, as findings give it. No such file need exist on this machine.
    pub name: String,
    /// The text of each line that is not blank, by its number.
    pub lines: BTreeMap<u32, String>,
    /// The numbers of the lines that have instructions.
    pub with_code: BTreeSet<u32>,
}

impl SourceFile {
    /// Returns the text of a line, which is empty if the file has no such line.
    pub fn line(&self, number: u32) -> &str {
        self.lines.get(&number).map_or("", |text| text)
    }

    /// Returns the number of the last line that is not blank.
    pub fn last_line(&self) -> u32 {
        self.lines.last_key_value().map_or(0, |(&number, _)| number)
    }

    /// Whether a path means this file: the two are equal, or one is the other's last components.
    pub fn is_called(&self, path: &str) -> bool {
        let ends = |long: &str, short| long.strip_suffix(short).is_some_and(|it| it.is_empty() || it.ends_with('/'));
        ends(&self.name, path) || ends(path, &self.name)
    }
}

/// A function of a program.
#[derive(Debug)]
pub struct Function {
    pub name: String,
    /// The line that has the function's name.
    pub heading: Option<Line>,
    /// For each block, the line of each instruction and then that of the exit.
    blocks: Vec<Vec<Option<Line>>>,
}

impl Function {
    /// Lists the lines of the instructions, in the order of the source.
    pub fn lines(&self) -> impl Iterator<Item = Line> {
        self.blocks.iter().flatten().flatten().copied()
    }
}

/// The lines of one program's instructions.
#[derive(Debug)]
pub struct Code {
    pub functions: Vec<Function>,
}

/// Makes text from a recording safe to show on a terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|it| if it.is_control() && !"\t\n".contains(it) { char::REPLACEMENT_CHARACTER } else { it })
        .collect()
}

impl Code {
    /// Finds the lines of a module, and adds those of its files that are new to `files`.
    pub fn new(module: &Module, files: &mut Vec<SourceFile>) -> Self {
        let listings = module.sources.listings();
        let positions = Vec::from_iter(listings.all.iter().map(|listing| {
            let lines = listing.lines.iter().map(|&(number, text)| (number, printable(text))).collect();
            let name = printable(listing.name);
            files.iter().position(|file| file.name == name && file.lines == lines).unwrap_or_else(|| {
                files.push(SourceFile { name, lines, with_code: BTreeSet::new() });
                files.len() - 1
            })
        }));
        let line_of = |span: Span| {
            let place = listings.place(span).filter(|_| !span.is_nowhere())?;
            Some(Line { file: positions[place.listing], number: place.line })
        };
        // A function's first instructions put its parameters in place, and a stop among them would show wrong values.
        let mut bodies = vec![(0, 0); module.routines.len()];
        for (routine, scope) in module.names.variables.iter().filter(|it| it.is_parameter).flat_map(|it| &it.scope) {
            bodies[routine.index()] = bodies[routine.index()].max(scope.start);
        }
        let functions = Vec::from_iter(module.routines.iter().zip(bodies).map(|(routine, body)| {
            let blocks = routine.blocks.iter().enumerate().map(|(at, block)| {
                let spans = block.instructions.iter().map(|instruction| instruction.span).chain([block.span]);
                let is_body = |index, span| (at, index) >= body && span != routine.span;
                spans.enumerate().map(|(index, span)| line_of(span).filter(|_| is_body(index, span))).collect()
            });
            Function { name: routine.name.clone(), heading: line_of(routine.span), blocks: blocks.collect() }
        }));
        for line in functions.iter().flat_map(Function::lines) {
            files[line.file].with_code.insert(line.number);
        }
        Self { functions }
    }

    pub fn function(&self, routine: RoutineId) -> &Function {
        &self.functions[routine.index()]
    }

    /// Returns the line of an instruction, unless the source has nothing to show for it.
    pub fn line(&self, Position { routine, point }: Position) -> Option<Line> {
        self.function(routine).blocks[point.0][point.1]
    }

    /// Returns the first line that is reached from a position without a branch or a return.
    pub fn next_line(&self, module: &Module, Position { routine, mut point }: Position) -> Option<Line> {
        let blocks = &module.routines[routine.index()].blocks;
        for _ in blocks {
            let line = self.function(routine).blocks[point.0][point.1..].iter().find_map(|&line| line);
            match blocks[point.0].exit {
                Exit::Jump(next) if line.is_none() => point = (next.index(), 0),
                _ => return line,
            }
        }
        None
    }
}

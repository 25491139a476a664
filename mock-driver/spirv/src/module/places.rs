//! Gives each instruction the place that findings about it point to.
//!
//! That is its line in the source if the module has debug information, and otherwise its line in the module's listing.
//! Source files are never read from the disk, since they may have changed. Unless the module carries the text, a
//! finding shows the instruction under the source's file name and line number.

use clrig_compiler::source::{SourceMap, Span};
use rspirv::dr::Instruction;
use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};
use rustc_hash::FxHashMap;

use super::notes::{Notes, description};
use crate::parse::{Operands, Parsed};
use crate::{Id, Result};

/// The id of a file's name, a line and a column.
type Position = (Id, u32, u32);

/// Adds the module's listing and its sources to `sources`, and gives a span for each instruction.
pub fn spans(name: &str, parsed: &Parsed, notes: &Notes, sources: &mut SourceMap) -> Result<Vec<Span>> {
    const FULL: &str = "the program's listings are too large";
    let listing = parsed.listing();
    let lines: Vec<_> = listing.lines().collect();
    let whole = sources.add_text(name, &listing).ok_or(FULL)?;
    let mut spans: Vec<_> =
        (1..=lines.len()).map(|line| sources.at(whole, line as u32, None).unwrap_or(whole)).collect();

    let (texts, mut files, mut without_text) = (texts(parsed, notes), FxHashMap::default(), Vec::new());
    for (index, position) in positions(parsed, notes).into_iter().enumerate() {
        let Some((file, line, column)) = position else { continue };
        let Some(name) = notes.string(file) else { continue };
        let text = texts.get(&file).and_then(|text| *files.entry(file).or_insert_with(|| sources.add_text(name, text)));
        match text.and_then(|text| sources.at(text, line, Some(column))) {
            Some(span) => spans[index] = span,
            None => without_text.push(((file, line, column), index, name)),
        }
    }
    without_text.sort_unstable_by_key(|&(position, index, _)| (position, index));
    let rows = without_text.iter().map(|&((_, line, column), index, name)| (name, line, column, lines[index]));
    for (&(_, index, _), span) in without_text.iter().zip(sources.add_stand_ins(rows).ok_or(FULL)?) {
        spans[index] = span;
    }
    Ok(spans)
}

/// Gives the text of each source file that the module carries, by the id of the file's name.
fn texts(parsed: &Parsed, notes: &Notes) -> FxHashMap<Id, String> {
    let (mut texts, mut file) = (FxHashMap::<Id, String>::default(), 0);
    let mut taken = rustc_hash::FxHashSet::default();
    for instruction in &parsed.instructions {
        // A string counts once, so that the texts are no larger than the module.
        let mut string = |index| notes.string(instruction.id(index).ok().filter(|&id| taken.insert(id))?);
        let (named, part) = match (instruction.op(), notes.debug_op(instruction).and_then(DebugOp::from_u32)) {
            (Op::Source, _) => (instruction.id(2).ok(), instruction.text(3).ok()),
            (Op::SourceContinued, _) => (None, instruction.text(0).ok()),
            // llvm-spirv puts a checksum where the text belongs.
            (_, Some(DebugOp::DebugSource)) => {
                (instruction.id(2).ok(), string(3).filter(|text| !text.starts_with("//__")))
            }
            (_, Some(DebugOp::DebugSourceContinued)) => (None, string(2)),
            _ => continue,
        };
        file = named.unwrap_or(file);
        if let Some(part) = part {
            texts.entry(file).or_default().push_str(part);
        }
    }
    texts
}

/// Gives each instruction its position in the source. One that has none, in a function that has some, takes the
/// position before it.
fn positions(parsed: &Parsed, notes: &Notes) -> Vec<Option<Position>> {
    let debug_position = |instruction: &Instruction, [source, line, column]: [usize; 3]| {
        let file = notes.definition(instruction.id(source).ok()?).ok()?.id(2).ok()?;
        Some((file, notes.debug_number(instruction, line)?, notes.debug_number(instruction, column)?))
    };
    let (mut current, mut is_in_function) = (None, false);
    let position = |instruction: &Instruction| {
        let declared = matches!(instruction.op(), Op::Variable | Op::Function | Op::FunctionParameter)
            .then(|| notes.description(instruction.result()))
            .flatten()
            .and_then(|it| debug_position(it, [description::SOURCE, description::LINE, description::COLUMN]));
        let stated = match instruction.op() {
            Op::Line => {
                (|| Some((instruction.id(0).ok()?, instruction.number(1).ok()?, instruction.number(2).ok()?)))()
                    .map(|(file, line, column)| (file, line as u32, column as u32))
            }
            Op::Function => declared,
            _ if notes.debug_op(instruction) == Some(DebugOp::DebugLine as u32) => {
                debug_position(instruction, [2, 3, 5])
            }
            _ => None,
        };
        // Line 0 marks code that the compiler has merged or made up.
        current = stated.filter(|&(_, line, _)| line > 0).or(current).filter(|_| instruction.op() != Op::FunctionEnd);
        is_in_function |= instruction.op() == Op::Function;
        declared.or(current.filter(|_| is_in_function && !notes.is_debug(instruction)))
    };
    parsed.instructions.iter().map(position).collect()
}

//! From the host's bytes to tokens: options, literals, the preprocessor, the build log and binaries.

mod binary;
mod bytes;
mod directives;
mod embedding;
mod limits;
mod literals;
mod log;
mod macros;
mod options;

use clrig_compiler::diagnostic::Diagnostics;
use clrig_compiler::options::Options;
use clrig_compiler::preprocess::{Preprocessed, preprocess};
use clrig_compiler::source::SourceMap;
use clrig_compiler::target::Target;
use clrig_compiler::token::Names;
use clrig_compiler::unit::Unit;

struct Outcome {
    output: Preprocessed,
    /// The tokens, with a space between each two.
    text: String,
    log: String,
    sources: SourceMap,
}

fn run_unit(unit: &mut Unit, target: &Target) -> Outcome {
    let (mut sources, mut names, mut diagnostics) = (SourceMap::default(), Names::default(), Diagnostics::default());
    let options = Options::parse(&unit.options).unwrap();
    let output = preprocess(unit, &options, target, &mut sources, &mut names, &mut diagnostics);
    let shown = if diagnostics.has_errors() { 0 } else { output.tokens.len() - 1 };
    let text = output.tokens[..shown].iter().map(|token| token.kind.text(&names)).collect::<Vec<_>>().join(" ");
    Outcome { output, text, log: diagnostics.render(&sources), sources }
}

fn run(source: impl AsRef<[u8]>, options: &str) -> Outcome {
    run_unit(&mut Unit::new(source.as_ref(), options), &Target::default())
}

#[track_caller]
fn gives(source: impl AsRef<[u8]>, tokens: &str) {
    let outcome = run(source, "");
    assert_eq!((outcome.text.as_str(), outcome.log.as_str()), (tokens, ""));
}

#[track_caller]
fn fails(source: impl AsRef<[u8]>, message: &str) {
    let log = run(source, "").log;
    assert!(log.lines().any(|line| line.contains("error: ") && line.contains(message)), "{log}");
}

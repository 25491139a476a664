//! A source with its headers embedded means what the files do, on any device.

use std::fmt::Write;

use clrig_compiler::options::Options;
use clrig_compiler::preprocess::embed;
use clrig_compiler::target::Target;
use clrig_compiler::unit::Unit;
use fastrand::Rng;

use crate::{Outcome, run, run_unit};

fn unit(files: &[String], options: &str) -> Unit {
    let mut unit = Unit { name: "0.h".into(), ..Unit::new(files[0].as_bytes(), options) };
    (0..).zip(files).for_each(|(number, text)| unit.add_header(&format!("{number}.h"), text.as_bytes()));
    unit
}

fn embedded(files: &[String]) -> Result<String, String> {
    let mut unit = unit(files, "");
    let built = run_unit(&mut unit, &Target::default());
    embed(&mut unit, &Options::default(), &built.sources, "").map(|embedded| embedded.source)
}

/// Each token, with the file and the line that it is said to come from.
fn places(outcome: &Outcome) -> Vec<(&str, Option<(&str, u32)>)> {
    let lines = outcome.output.tokens.iter().map(|token| outcome.sources.line(token.span));
    outcome.text.split_whitespace().zip(lines).collect()
}

/// Writes lines that include any of `targets`, in conditionals on the macros `A`, `B` and `C`.
fn lines(rng: &mut Rng, targets: &[usize], depth: u32, text: &mut String) {
    for _ in 0..rng.usize(1..4) {
        let [first, second] = [(); 2].map(|()| rng.char('A'..='C'));
        match (rng.u8(0..6), rng.choice(targets)) {
            (0..3, Some(target)) => _ = writeln!(text, "/*\n*/ # include \\\n\"{target}.h\" // why"),
            (3 | 4, _) if depth < 2 => {
                for opening in [format!("#ifdef {first}"), format!("#elif !defined({second})"), "#else".into()] {
                    _ = writeln!(text, "{opening}");
                    lines(rng, targets, depth + 1, text);
                }
                *text += "#endif\n";
            }
            _ => _ = writeln!(text, "word{}", rng.u16(..)),
        }
    }
}

#[test]
fn every_device_gets_the_tokens_and_the_lines_that_the_files_would_give() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let guards: Vec<_> = (0..5).map(|number| if number == 0 { 0 } else { rng.u8(0..4) }).collect();
        let file = |number: usize| {
            // Only a file with a guard may close a circle.
            let targets: Vec<_> = (1..5).filter(|&to| to > number || (guards[to] > 0 && guards[number] > 0)).collect();
            let targets: Vec<_> = targets.into_iter().filter(|&to| guards[to] > 0 || to == 4 || number == 0).collect();
            let mut text = String::new();
            lines(&mut rng, if guards[number] > 0 || number == 0 { &targets } else { &[] }, 0, &mut text);
            let text = match guards[number] {
                0 => text,
                1 => format!("#ifndef G{number}\n#define G{number}\n{text}#endif"),
                2 => format!("#if !defined(G{number})\n#define G{number}\n{text}#endif\n"),
                _ => format!("\u{feff}#pragma once\n{text}"),
            };
            text.replace('\n', ["\n", "\r\n", "\r"][rng.usize(..3)])
        };
        let files: Vec<_> = (0..5).map(file).collect();
        let source = embedded(&files).unwrap();
        for options in ["", "-DA", "-DB", "-DC", "-DA -DB", "-DA -DC", "-DB -DC", "-DA -DB -DC"] {
            let (expected, got) = (run_unit(&mut unit(&files, options), &Target::default()), run(&source, options));
            assert_eq!((places(&got), &*got.log), (places(&expected), ""), "seed {seed} with {options}:\n{source}");
        }
    }
}

#[test]
fn a_web_of_guarded_headers_is_embedded_once() {
    let includes: String = (1..40).map(|number| format!("#include \"{number}.h\"\n")).collect();
    let file = |number| format!("#ifndef G{number}\n#define G{number}\n{includes}word{number};\n#endif\n");
    let source =
        embedded(&(0..40).map(|number| if number == 0 { includes.clone() } else { file(number) }).collect::<Vec<_>>());
    assert_eq!(source.unwrap().matches("word7;").count(), 1);
}

#[test]
fn a_header_is_read_again_on_a_device_that_undefines_its_guard() {
    let main = "#include \"1.h\"\n#ifdef A\n#undef G\n#endif\n#include \"1.h\"\n";
    let source = embedded(&[main.into(), "#ifndef G\n#define G\nword\n#endif".into()]).unwrap();
    assert_eq!([run(&source, "").text, run(&source, "-DA").text], ["word", "word word"]);
}

#[test]
fn a_file_that_includes_itself_is_embedded_as_often_as_it_is_read() {
    let source = "#ifndef SECOND\n#define SECOND\none\n#include __FILE__\n#else\ntwo\n#endif\n";
    assert_eq!(run(embedded(&[source.into()]).unwrap(), "").text, "one two");
}

#[test]
fn headers_that_would_grow_without_bound_on_another_device_are_refused() {
    let doubling = |number| format!("#ifdef ELSEWHERE\n#include \"{0}.h\"\n#include \"{0}.h\"\n#endif\n", number + 1);
    let files: Vec<_> = (0..40).map(doubling).chain([" ".repeat(1 << 20)]).collect();
    assert!(embedded(&files).unwrap_err().contains("exceed the limit of 64 MiB"));
}

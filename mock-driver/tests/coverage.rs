//! Tests that coverage keeps different sources apart, and gives tools a file for each.

use std::fs;
use std::path::{Path, PathBuf};

use clrig_mock::{Coverage, Simulator};

const ALWAYS: &str = "kernel void k(global int *p) {\n    *p = 1;\n    *p = 2;\n}\n";
const NEVER: &str = "kernel void k(global int *p) {\n    if (*p)\n        *p = 2;\n}\n";

/// A source, the text of its header `h.h`, and its options.
type Program<'a> = (&'a str, &'a str, &'a str);

/// Runs one work-item of each program's kernel `k` on a buffer that holds a zero, and returns the coverage.
fn covered(programs: &[Program<'_>]) -> Coverage {
    let simulator = Simulator::builder().coverage(true).build();
    let context = simulator.cl().context().unwrap();
    for &(source, header, options) in programs {
        // SAFETY: on the simulator, no kernel can touch memory that it was not given.
        let object = unsafe { context.compile(source, &[("h.h", header)], options) }.unwrap();
        let kernel = context.link(&[&object], "").unwrap().kernel("k").unwrap();
        context.queue().unwrap().launch(&kernel, 1, (&context.buffer_from(&[0]).unwrap(),)).unwrap();
    }
    simulator.coverage()
}

fn values<'a>(lcov: &'a str, tag: &str) -> Vec<&'a str> {
    lcov.lines().filter_map(|line| line.strip_prefix(tag)?.strip_prefix(':')).collect()
}

/// Returns how often the third line of each source ran, in rising order.
fn third_lines(coverage: &Coverage) -> Vec<u64> {
    let mut counts: Vec<_> = values(&coverage.lcov(), "SF").iter().filter_map(|name| coverage.line(name, 3)).collect();
    counts.sort_unstable();
    counts
}

fn folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

#[test]
fn different_texts_stay_apart_with_no_name_or_with_the_same_one() {
    let [always, never] = [ALWAYS, NEVER].map(|text| format!("#line 1 \"a.cl\"\n{text}"));
    let include = "#include \"h.h\"";
    for programs in [
        [(ALWAYS, "", ""), (NEVER, "", "")],
        [(&*always, "", ""), (&*never, "", "")],
        [(include, ALWAYS, ""), (include, NEVER, "")],
    ] {
        let coverage = covered(&programs);
        assert_eq!(third_lines(&coverage), [0, 1]);
        assert_eq!(["<source>", "a.cl", "h.h"].map(|name| coverage.line(name, 3)), [None; 3]);
    }
}

#[test]
fn lines_that_one_source_numbers_twice_stay_apart() {
    let source = format!("{}#line 1\n{ALWAYS}", NEVER.replace(" k(", " other("));
    assert_eq!(third_lines(&covered(&[(&source, "", "")])), [0, 1]);
}

#[test]
fn one_text_adds_up_whatever_comes_before_it() {
    let [first, second] = [1, 2].map(|n| format!("#define N {n}\n#line 1 \"a.cl\"\n{ALWAYS}"));
    assert_eq!(covered(&[(&first, "", ""), (&second, "", "")]).line("a.cl", 3), Some(2));
}

#[test]
fn a_name_depends_on_the_text_alone_and_simulators_add_up() {
    let (mut sum, alone) = (covered(&[(NEVER, "", ""), (ALWAYS, "", "")]), covered(&[(ALWAYS, "", "")]));
    let name = values(&alone.lcov(), "SF")[0].to_owned();
    assert!(name.starts_with("source-") && name.ends_with(".cl"), "{name}");
    assert_eq!(alone.line("<source>", 3), Some(1));
    sum.merge(alone);
    assert_eq!(sum.line(&name, 3), Some(2));
}

#[test]
fn what_options_make_different_is_counted_apart() {
    let source = "#if A\nint f(void) { return 1; }\n#else\nint f(void) { return 2; }\n#endif
        kernel void k(global int *p) { if (A) *p = f() - 1; STEP; }";
    let lcov =
        covered(&[(source, "", "-DA=1 -DSTEP=if(*p==0)*p=1"), (source, "", "-DA=0 -DSTEP=if(*p!=0)*p=1")]).lcov();
    assert_eq!(values(&lcov, "FNDA"), ["1,f@2", "0,f@4", "2,k"]);
    // Each of the two conditions went one way only.
    assert_eq!([values(&lcov, "BRF"), values(&lcov, "BRH")], [["4"], ["2"]]);
}

#[test]
fn what_never_ran_is_listed_once_for_each_function_stretch_and_branch() {
    let source = "#line 1 \"a.cl\"
        kernel void unused(global int *p) {
            if (*p)
                *p = 1;
        }
        kernel void k(global int *p) {
            if (*p) {
                p[0] = 1;

                p[0] += 2;
            }
            p[0] += 3;
        }";
    let expected = [
        "a.cl:1: the function `unused` never ran",
        "a.cl:6: a branch went only 1 of its 2 ways",
        "a.cl:7: lines 7 to 9 never ran",
    ];
    assert_eq!(covered(&[(source, "", "")]).missed(), expected);
    assert_eq!(covered(&[(ALWAYS, "", "")]).missed(), [""; 0]);
}

#[test]
fn a_written_tracefile_names_a_file_with_the_text_of_each_source() {
    let folder = folder("written-coverage");
    let original = folder.join("a.cl");
    fs::write(&original, format!("\u{feff}{}", ALWAYS.replace('\n', "\r\n"))).unwrap();
    let named = |line, text| format!("#line {line} \"{}\"\n{text}", original.to_str().unwrap().replace('\\', "/"));
    let (same, other) = (named(1, ALWAYS), named(3, NEVER));
    covered(&[(&same, "", ""), (&other, "", ""), (NEVER, "", "")]).write(folder.join("k.lcov")).unwrap();

    let lcov = fs::read_to_string(folder.join("k.lcov")).unwrap();
    let files: Vec<_> = values(&lcov, "SF").into_iter().map(Path::new).collect();
    assert_eq!((files.len(), files[0]), (3, &*original));
    assert!(files[1..].iter().all(|file| file.starts_with(folder.join("k.lcov.sources"))), "{lcov}");
    assert_eq!([1, 2].map(|index| fs::read_to_string(files[index]).unwrap()), [format!("\n\n{NEVER}"), NEVER.into()]);
}

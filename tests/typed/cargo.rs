//! What cargo says and does in a project that uses the macros. `UPDATE_EXPECT=1` rewrites the snapshot.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

struct Project(PathBuf);

impl Project {
    fn new(name: &str) -> Self {
        let project = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("typed").join(name));
        _ = fs::remove_dir_all(&project.0);
        let manifest = format!(
            "[workspace]\n[package]\nname = {name:?}\nedition = '2024'\n[dependencies]\n\
             clrig = {{ path = {ROOT:?}, features = ['kernels'] }}\nclrig-mock.path = {:?}\n",
            format!("{ROOT}/mock-driver")
        );
        project.write("Cargo.toml", manifest);
        project.write("Cargo.lock", include_str!("../../Cargo.lock"));
        project
    }

    fn write(&self, file: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.0.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Gives the messages about one test program, each with its place but without rustc's excerpt.
    fn check(&self, test: &str) -> String {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["check", "--quiet", "--offline", "--color=never", "--message-format=short", "--test", test]);
        let output = cargo.current_dir(&self.0).env("CARGO_TARGET_DIR", self.0.with_file_name("target")).output();
        let messages = String::from_utf8(output.unwrap().stderr).unwrap();
        messages.split_inclusive('\n').filter(|line| !line.starts_with("error: could not compile")).collect()
    }
}

#[test]
fn each_mistake_is_a_compile_error_that_names_the_users_line() {
    let (project, mut tests) = (Project::new("refused"), Vec::new());
    for folder in ["kernels", "tests"] {
        for file in fs::read_dir(format!("{ROOT}/tests/typed/refused/{folder}")).unwrap().map(Result::unwrap) {
            project.write(Path::new(folder).join(file.file_name()), fs::read(file.path()).unwrap());
            tests.extend(file.file_name().to_str().unwrap().strip_suffix(".rs").map(String::from));
        }
    }
    tests.sort();
    let messages: Vec<_> = tests.iter().map(|test| project.check(test)).collect();
    expect_test::expect_file!["refused/messages.txt"].assert_eq(&messages.join("\n"));
}

#[test]
fn an_edit_to_a_header_is_seen_by_the_next_build_and_so_is_a_generated_file() {
    let project = Project::new("edited");
    let script = r#"fn main() {
        let file = std::env::var("OUT_DIR").unwrap() + "/made.h";
        std::fs::write(file, "constant int MADE = 1;").unwrap();
        println!("cargo::rerun-if-changed=build.rs");
    }"#;
    project.write("build.rs", script);
    project
        .write("main.cl", "#include <made.h>\n#include \"value.h\"\n#ifndef cl_khr_fp64\n#include \"other.h\"\n#endif");
    project.write("value.h", "#define VALUE 1");
    project.write("other.h", "");
    let test = r#"clrig::kernels!(mod main = "main.cl", options = "-I $OUT_DIR");
        const _: () = assert!(main::VALUE == main::MADE, "the value has changed");
        const _: () = assert!(main::SOURCE.len() < 1000, "the other header has grown");"#;
    project.write("tests/main.rs", test);
    assert_eq!(project.check("main"), "");

    project.write("other.h", "\n".repeat(1000));
    assert!(project.check("main").contains("the other header has grown"));
    project.write("value.h", "#define VALUE 2");
    assert!(project.check("main").contains("the value has changed"));
}

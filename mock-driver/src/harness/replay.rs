//! Writes the shell command that runs the current test again.

use std::sync::LazyLock;
use std::{env, fs, thread};

use super::environment::Variable;

/// The words that come before the command in a report.
pub const LABEL: &str = "  = replay: ";

/// The words that run this test program through cargo, unless it is some other program.
static CARGO_TEST: LazyLock<Option<Vec<String>>> = LazyLock::new(|| {
    let (package, program) = (env::var("CARGO_PKG_NAME").ok()?, env::current_exe().ok()?);
    let cargo_test = ["cargo", "test", "-p", &package].map(String::from);
    if program.iter().any(|folder| folder.to_string_lossy().starts_with("rustdoctest")) {
        return Some([&cargo_test[..], &["--doc".into()]].concat());
    }
    let (_, hash) = program.file_stem()?.to_str()?.rsplit_once('-')?;
    // Cargo tells a running test neither its target nor its features, but keeps both in its record of the build.
    let built = program.ancestors().nth(2)?;
    let records = fs::read_dir(built.join(".fingerprint").join(format!("{package}-{hash}"))).ok()?;
    let (target, record) = records.flatten().find_map(|file| {
        let target = file.file_name().to_str()?.strip_prefix("test-")?.strip_suffix(".json")?.to_owned();
        Some((target, fs::read_to_string(file.path()).ok()?))
    })?;
    Some([&cargo_test[..], &build_options(&target, &record, built.file_name()?.to_str()?)?, &["--".into()]].concat())
});

/// Gives the options that select a target such as `integration-test-sort`, with the features in the `record` of its
/// build and the profile whose folder is `folder`.
fn build_options(target: &str, record: &str, folder: &str) -> Option<Vec<String>> {
    let names = |key: &str| {
        let list = record.split_once(&format!("\"{key}\":\"["))?.1.split_once(']')?.0;
        Some(Vec::from_iter(list.split(['\\', '"', ',', ' ']).filter(|name| !name.is_empty())))
    };
    let mut options = match target.trim_start_matches("integration-").split_once('-')? {
        ("lib", _) => vec!["--lib".into()],
        (kind, name) => vec![format!("--{kind}"), name.into()],
    };
    let (defaults, features): (Vec<_>, Vec<_>) = names("features")?.into_iter().partition(|&name| name == "default");
    let lacks_defaults = defaults.is_empty() && names("declared_features")?.contains(&"default");
    options.extend(lacks_defaults.then(|| "--no-default-features".into()));
    options.extend((!features.is_empty()).then(|| ["--features".into(), features.join(",")]).into_iter().flatten());
    options.extend((folder != "debug").then(|| ["--profile".into(), folder.into()]).into_iter().flatten());
    Some(options)
}

/// The command for one test. It is made on the test's own thread, which the harness names after the test.
pub struct Replay {
    words: Vec<String>,
    /// The variables that would change more of the test than the part that has failed.
    shared: Vec<Variable>,
}

impl Replay {
    pub fn of_this_test() -> Self {
        let mut given = env::args_os().map(|word| word.to_string_lossy().into_owned());
        let (program, arguments) = (given.next(), Vec::from_iter(given));
        let is_path =
            |name: &&str| name.split("::").all(|word| word.chars().all(|it| it.is_alphanumeric() || "_#".contains(it)));
        let thread = thread::current();
        let mut words = CARGO_TEST.clone().unwrap_or(Vec::from_iter(program));
        match thread.name().filter(is_path).filter(|&name| name != "main") {
            Some(test) => {
                words.extend(["--exact".into(), test.into()]);
                words
                    .extend(arguments.into_iter().filter(|word| ["--ignored", "--include-ignored"].contains(&&**word)));
            }
            None => words.extend(arguments),
        }
        Self { words, shared: Variable::ALL.into_iter().filter(|variable| variable.is_shared()).collect() }
    }

    /// Writes the line of a report that gives the command. `narrowing` picks the failed run among the test's runs.
    ///
    /// It is left out if it would change another part of the test, such as a simulator that computes the expected
    /// result. The command then makes all the runs again.
    pub fn line(&self, narrowing: &[(Variable, String)]) -> String {
        let can_narrow = narrowing.iter().all(|(variable, _)| !self.shared.contains(variable));
        let assignments = Variable::ALL.into_iter().filter_map(|variable| {
            let narrowed = narrowing.iter().find(|(it, _)| can_narrow && *it == variable).map(|(_, it)| it.clone());
            let value = narrowed.or_else(|| env::var(variable.name()).ok()).filter(|value| !value.is_empty())?;
            Some(format!("{}={}", variable.name(), quoted(&value)))
        });
        let words = Vec::from_iter(assignments.chain(self.words.iter().map(|word| quoted(word))));
        format!("{LABEL}{}", words.join(" "))
    }
}

fn quoted(word: &str) -> String {
    // The only error is for a null byte, which no variable or argument can hold.
    shlex::try_quote(word).unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::build_options;

    #[test]
    fn the_options_select_the_target_its_features_and_its_profile() {
        let options = |target, on: &str, declared: &str, folder| {
            let record = format!(r#"{{"rustc":1,"features":{on:?},"declared_features":{declared:?},"deps":[]}}"#);
            build_options(target, &record, folder).unwrap().join(" ")
        };
        let declared = r#"["default", "fast-path", "gl"]"#;
        assert_eq!(options("lib-my_crate", "[]", "[]", "debug"), "--lib");
        assert_eq!(options("bin-my-tool", r#"["default"]"#, declared, "release"), "--bin my-tool --profile release");
        assert_eq!(
            options("integration-test-a-b", r#"["fast-path", "gl"]"#, declared, "debug"),
            "--test a-b --no-default-features --features fast-path,gl"
        );
    }
}

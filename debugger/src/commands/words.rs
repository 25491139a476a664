//! The words of the commands, their help, and the forms of their arguments.

use crate::engine::WorkItem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Run,
    Continue,
    Step,
    Next,
    Finish,
    ReverseContinue,
    ReverseStep,
    ReverseNext,
    Origin,
    Break,
    Watch,
    Delete,
    WorkItem,
    Backtrace,
    Frame,
    Up,
    Down,
    List,
    Print,
    Examine,
    WhatIs,
    Info,
    Help,
    Quit,
}

/// Each command, with its usage, its short forms and its help. Any start of a name that fits no other works too.
const COMMANDS: &[(Verb, &str, &[&str], &str)] = &[
    (Verb::Run, "run", &["r"], "run from the start to a breakpoint or a finding"),
    (Verb::Continue, "continue [N]", &["c"], "run on to the next breakpoint or finding"),
    (Verb::Step, "step [N]", &["s"], "run until this work-item begins another line"),
    (Verb::Next, "next [N]", &["n"], "step, but pass over calls"),
    (Verb::Finish, "finish", &[], "run until the selected function returns"),
    (Verb::ReverseContinue, "reverse-continue [N]", &["rc"], "go back to the previous breakpoint or finding"),
    (Verb::ReverseStep, "reverse-step [N]", &["rs"], "go back one line"),
    (Verb::ReverseNext, "reverse-next [N]", &["rn"], "go back one line, but pass over calls"),
    (Verb::Origin, "origin [EXPR]", &[], "go back to the write of a value, or to a finding's cause"),
    (Verb::Break, "break [PLACE] [workitem ID] [if EXPR]", &["b", "br"], "stop at LINE, FILE:LINE, or a function"),
    (Verb::Watch, "watch EXPR [workitem ID] [if EXPR]", &[], "stop when any work-item writes it"),
    (Verb::Delete, "delete [N...]", &["d"], "delete these breakpoints, or all"),
    (Verb::WorkItem, "workitem [X[,Y[,Z]]]", &["wi", "thread"], "switch to the work-item with this global id"),
    (Verb::Backtrace, "backtrace", &["bt", "where"], "show this work-item's calls"),
    (Verb::Frame, "frame [N]", &["f"], "select a call"),
    (Verb::Up, "up [N]", &[], "select the caller"),
    (Verb::Down, "down [N]", &[], "select the callee"),
    (Verb::List, "list [PLACE]", &["l"], "show ten lines of source, or the next ten"),
    (Verb::Print, "print[/x] EXPR", &["p"], "show the value of an expression of C, with /x in hexadecimal"),
    (Verb::Examine, "x[/FORMAT] EXPR", &[], "show memory, as in `x/4xw p`"),
    (Verb::WhatIs, "whatis EXPR", &[], "show the type of an expression"),
    (Verb::Info, "info TOPIC", &["i"], "list args, breakpoints, findings, launches, locals, sources or workitems"),
    (Verb::Help, "help [COMMAND]", &["h"], "describe the commands"),
    (Verb::Quit, "quit", &["q", "exit"], "leave the debugger"),
];

fn name(usage: &str) -> &str {
    usage.split([' ', '[']).next().unwrap_or(usage)
}

/// Chooses the only name that starts with a word. `what` is the noun for the names.
pub fn complete<'a>(word: &str, names: impl Iterator<Item = &'a str>, what: &str) -> Result<&'a str, String> {
    match Vec::from_iter(names.filter(|name| !word.is_empty() && name.starts_with(word)))[..] {
        [] => Err(format!("There is no {what} `{word}`. Try `help`.")),
        [name] => Ok(name),
        ref names => Err(format!("The {what} `{word}` could be {}.", names.join(" or "))),
    }
}

impl Verb {
    pub fn named(word: &str) -> Result<Self, String> {
        let find = |word| COMMANDS.iter().find(|(_, usage, short, _)| name(usage) == word || short.contains(&word));
        let completed = complete(word, COMMANDS.iter().map(|command| name(command.1)), "command");
        let command = find(word).or_else(|| find(completed.as_ref().ok()?));
        command.map(|command| command.0).ok_or_else(|| completed.err().unwrap_or_default())
    }

    /// Says how the command is used.
    pub fn usage(self) -> String {
        COMMANDS.iter().filter(|command| command.0 == self).map(|command| format!("Usage: {}", command.1)).collect()
    }
}

/// Splits a line into its command and the rest.
pub fn parse(line: &str) -> Result<(Verb, &str), String> {
    let end = line.find(|it: char| !it.is_alphanumeric() && it != '-').filter(|&end| end > 0);
    let (word, rest) = line.split_at(end.unwrap_or(line.len()));
    Ok((Verb::named(word)?, rest.trim()))
}

/// Whether a line begins with the whole name of a command, or with a short form that has more than one letter. In an
/// editor's console, a single letter is more likely to be a variable.
pub fn begins_with_command(line: &str) -> bool {
    let word = line.split([' ', '/']).next().unwrap_or(line);
    let is_known = COMMANDS.iter().any(|(_, usage, short, _)| name(usage) == word || short.contains(&word));
    is_known && (word.len() > 1 || line.starts_with("x/"))
}

/// Describes one command, or all.
pub fn help(only: Option<Verb>) -> String {
    let commands = COMMANDS.iter().filter(|command| only.is_none_or(|verb| verb == command.0));
    let width = commands.clone().map(|command| command.1.len()).max().unwrap_or(0);
    let lines = commands.map(|(_, usage, short, help)| match short {
        [] => format!("{usage:width$}  {help}"),
        _ => format!("{usage:width$}  {help} ({})", short.join(", ")),
    });
    Vec::from_iter(lines).join("\n")
}

/// Reads a number, for which there may be a default.
pub fn number(text: &str, default: usize) -> Result<usize, String> {
    if text.is_empty() { Ok(default) } else { text.parse().map_err(|_| format!("`{text}` is not a whole number.")) }
}

/// Reads a global id, such as `5`, `5,1` or `(5, 1, 0)`.
pub fn work_item(text: &str) -> Result<WorkItem, String> {
    let parts = text.split([',', ' ', '(', ')']).filter(|part| !part.is_empty());
    match parts.map(str::parse).collect::<Result<Vec<_>, _>>().as_deref() {
        Ok(&[x]) => Ok([x, 0, 0]),
        Ok(&[x, y]) => Ok([x, y, 0]),
        Ok(&[x, y, z]) => Ok([x, y, z]),
        _ => Err(format!("`{text}` is not a global id, such as 5 or 5,1,0.")),
    }
}

/// The arguments of `break` or `watch`.
pub struct Qualified<'a> {
    pub subject: &'a str,
    pub work_item: Option<WorkItem>,
    pub condition: Option<String>,
}

/// Splits a text at a keyword, if that stands in it as a word of its own.
fn split_at_word<'a>(text: &'a str, word: &str) -> (&'a str, Option<&'a str>) {
    let stands_alone = |&at: &usize| {
        (at == 0 || text[..at].ends_with(char::is_whitespace))
            && !text[at + word.len()..].starts_with(|it: char| !it.is_whitespace() && it != '(')
    };
    let found = text.match_indices(word).map(|(at, _)| at).find(stands_alone);
    found.map_or((text, None), |at| (text[..at].trim(), Some(text[at + word.len()..].trim())))
}

impl<'a> Qualified<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let (text, condition) = split_at_word(text, "if");
        let (subject, id) = split_at_word(text, "workitem");
        if condition == Some("") {
            return Err("`if` needs a condition.".into());
        }
        Ok(Self { subject, work_item: id.map(work_item).transpose()?, condition: condition.map(Into::into) })
    }
}

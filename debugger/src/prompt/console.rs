//! Where the prompt's commands come from, and where its answers go.

use std::io::{BufRead, Write};

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use crate::engine::printable;

const PROMPT: &str = "(clrig) ";

pub enum Input {
    /// A terminal, with editing and a history. An empty line repeats the latest command.
    Terminal(Box<DefaultEditor>, String),
    /// Lines from a pipe or a file. Each is echoed after the prompt, so that the output reads as a session.
    Script(Box<dyn BufRead + Send>),
}

pub struct Console {
    input: Input,
    output: Box<dyn Write + Send>,
    /// Whether the output has failed, as when its pipe is closed.
    is_closed: bool,
}

impl Console {
    pub fn new(input: Input, output: impl Write + Send + 'static) -> Self {
        Self { input, output: Box::new(output), is_closed: false }
    }

    /// Writes some lines, if there are any. They may quote the recording, which must not control the terminal.
    pub fn say(&mut self, text: &str) {
        if !text.is_empty() {
            let written = writeln!(self.output, "{}", printable(text.trim_end_matches('\n')));
            self.is_closed |= written.and_then(|()| self.output.flush()).is_err();
        }
    }

    /// Reads the next command, unless the input has ended or the output has failed.
    pub fn read(&mut self) -> Option<String> {
        while !self.is_closed {
            match &mut self.input {
                Input::Terminal(editor, latest) => match editor.readline(PROMPT) {
                    Ok(line) if !line.trim().is_empty() => {
                        // The command works without its entry in the history.
                        _ = editor.add_history_entry(&line);
                        *latest = line.trim().into();
                        return Some(latest.clone());
                    }
                    Ok(_) if !latest.is_empty() => return Some(latest.clone()),
                    Ok(_) | Err(ReadlineError::Interrupted) => {}
                    Err(_) => return None,
                },
                Input::Script(lines) => {
                    let mut bytes = Vec::new();
                    lines.read_until(b'\n', &mut bytes).ok().filter(|&count| count > 0)?;
                    let line = String::from_utf8_lossy(&bytes).trim().to_owned();
                    if !line.is_empty() && !line.starts_with('#') {
                        self.say(&format!("{PROMPT}{line}"));
                        return Some(line);
                    }
                }
            }
        }
        None
    }
}

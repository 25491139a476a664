//! The front end that reads commands from a terminal or a pipe.

mod console;

use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clrig_replay::{Error, Replay};
use rustyline::DefaultEditor;
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use crate::commands::{Commands, Reply, describe};
use crate::engine::{self, Frontend, Resume, Stop};
use console::{Console, Input};

/// Debugs a recording with commands from stdin, until `quit` or the end of the input. Returns whether the recording has
/// a defect.
///
/// At a terminal, Ctrl-C interrupts a run. A second Ctrl-C before the run has stopped ends the process.
pub fn prompt(replay: Replay) -> Result<bool, Error> {
    let Some(Ok(editor)) = io::stdin().is_terminal().then(DefaultEditor::new) else {
        return prompt_with(replay, BufReader::new(io::stdin()), io::stdout());
    };
    let prompt = Prompt::new(Console::new(Input::Terminal(Box::new(editor), String::new()), io::stdout()));
    flag::register_conditional_default(SIGINT, prompt.has_ctrl_c.clone())
        .and_then(|_| flag::register(SIGINT, prompt.has_ctrl_c.clone()))
        .map_err(|error| Error::Unusable(format!("cannot catch Ctrl-C: {error}")))?;
    engine::debug(&replay, prompt)
}

/// Does as [`prompt`] does, with any input and output. Each command is echoed after the prompt.
pub fn prompt_with(
    replay: Replay,
    input: impl BufRead + Send + 'static,
    output: impl Write + Send + 'static,
) -> Result<bool, Error> {
    engine::debug(&replay, Prompt::new(Console::new(Input::Script(Box::new(input)), output)))
}

struct Prompt {
    console: Console,
    commands: Commands,
    has_greeted: bool,
    /// Whether Ctrl-C has been pressed since the latest command.
    has_ctrl_c: Arc<AtomicBool>,
}

impl Prompt {
    fn new(console: Console) -> Self {
        Self { console, commands: Commands::default(), has_greeted: false, has_ctrl_c: Arc::default() }
    }
}

impl Frontend for Prompt {
    fn stopped(&mut self, stop: &mut Stop<'_>) -> Resume {
        if let Some(resume) = self.commands.repeated(&stop.reason) {
            return resume;
        }
        self.console.say(&match std::mem::replace(&mut self.has_greeted, true) {
            true => describe::reason(stop),
            false => describe::greeting(stop.survey, "Type `run` to start, or `help`."),
        });
        self.console.say(&self.commands.arrive(stop));
        while let Some(line) = self.console.read() {
            self.has_ctrl_c.store(false, Ordering::Relaxed);
            match self.commands.obey(stop, &line) {
                Ok(Reply::Go(resume)) => return resume,
                Ok(Reply::Text(text)) | Err(text) => self.console.say(&text),
            }
        }
        Resume::Quit
    }

    fn printed(&mut self, text: &str) {
        self.console.say(text);
    }

    fn is_interrupted(&mut self) -> bool {
        self.has_ctrl_c.load(Ordering::Relaxed)
    }
}

//! The protocol's messages as bytes: a `Content-Length` header, an empty line, and JSON.
//!
//! The library's own server is not used. It allocates any length that a header claims, and it loses the number of a
//! request that it cannot read, so that no error could be sent back.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use emmy_dap_types::events::{Event, OutputEventBody};
use emmy_dap_types::requests::Command;
use emmy_dap_types::responses::ResponseBody;
use emmy_dap_types::types::OutputEventCategory;
use serde_json::{Value, json};

const MOST_HEADER_BYTES: u64 = 4096;
const MOST_CONTENT_BYTES: usize = 1 << 22;
/// The most requests that are kept for the next stop. More than that interrupt the run.
const MOST_WAITING: usize = 256;

/// What a response must repeat of its request.
#[derive(Default)]
pub struct Heading {
    number: i64,
    pub name: String,
}

pub struct Request {
    pub heading: Heading,
    /// What it asks for, or why that cannot be read.
    pub command: Result<Command, String>,
}

impl Request {
    fn parse(content: &[u8]) -> Self {
        let message: Value = match serde_json::from_slice(content) {
            Ok(message) => message,
            Err(error) => {
                return Self { heading: Heading::default(), command: Err(format!("This is not JSON: {error}.")) };
            }
        };
        let (number, name) = (message["seq"].as_i64().unwrap_or(0), message["command"].as_str().unwrap_or_default());
        // Clients leave out the arguments when they have none to give.
        let arguments = message.get("arguments").filter(|it| !it.is_null()).cloned().unwrap_or_else(|| json!({}));
        let command = serde_json::from_value(json!({ "command": name, "arguments": arguments })).map_err(|error| {
            match error.to_string().starts_with(&format!("unknown variant `{name}`")) {
                true => unsupported(name),
                false => format!("The arguments of `{name}` cannot be read: {error}."),
            }
        });
        Self { heading: Heading { number, name: name.into() }, command }
    }
}

pub fn unsupported(name: &str) -> String {
    format!("The request `{name}` is not supported.")
}

/// Reads the content of one message, unless the input has ended.
fn read_message(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    if input.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let (mut header, mut length) = (input.by_ref().take(MOST_HEADER_BYTES), None);
    loop {
        let mut line = String::new();
        header.read_line(&mut line)?;
        match line.split_once(':') {
            _ if !line.ends_with('\n') => return Err(io::Error::other("a header has no end")),
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => length = value.trim().parse().ok(),
            None if line.trim().is_empty() => break,
            _ => {}
        }
    }
    let refusal = || io::Error::other(format!("a header has no Content-Length of at most {MOST_CONTENT_BYTES}"));
    let mut content = vec![0; length.filter(|&length| length <= MOST_CONTENT_BYTES).ok_or_else(refusal)?];
    input.read_exact(&mut content)?;
    Ok(Some(content))
}

/// The editor's requests. A thread reads them, so that one can interrupt a run.
pub struct Inbox {
    receiver: Receiver<Request>,
    waiting: VecDeque<Request>,
}

impl Inbox {
    /// Starts to read. If a message's end cannot be found, no later message can be read. The requests then end, and the
    /// second result is given the reason.
    pub fn new(mut input: impl BufRead + Send + 'static) -> (Self, Receiver<io::Error>) {
        let ((sender, receiver), (fail, failure)) = (mpsc::sync_channel(MOST_WAITING), mpsc::channel());
        thread::spawn(move || {
            let mut read = || read_message(&mut input).map_err(|error| fail.send(error)).ok().flatten();
            while read().is_some_and(|content| sender.send(Request::parse(&content)).is_ok()) {}
        });
        (Self { receiver, waiting: VecDeque::new() }, failure)
    }

    /// Waits for the next request, unless there will be none.
    pub fn next(&mut self) -> Option<Request> {
        self.waiting.pop_front().or_else(|| self.receiver.recv().ok())
    }

    /// Takes in the requests that have come during a run, and says whether the run should stop for them.
    pub fn wants_stop(&mut self) -> bool {
        while self.waiting.len() < MOST_WAITING {
            match self.receiver.try_recv() {
                Ok(request) => self.waiting.push_back(request),
                Err(TryRecvError::Disconnected) => return true,
                Err(TryRecvError::Empty) => {
                    return self
                        .waiting
                        .iter()
                        .any(|it| matches!(it.command, Ok(Command::Pause(_) | Command::Disconnect(_))));
                }
            }
        }
        true
    }

    /// Takes a request for the threads out of those that wait for the next stop.
    pub fn take_threads_request(&mut self) -> Option<Heading> {
        let position = self.waiting.iter().position(|it| matches!(it.command, Ok(Command::Threads)))?;
        self.waiting.remove(position).map(|request| request.heading)
    }
}

/// The way to the editor.
#[derive(Clone)]
pub struct Outbox(Arc<Mutex<Output>>);

struct Output {
    stream: Box<dyn Write + Send>,
    sent: u64,
}

impl Outbox {
    pub fn new(stream: impl Write + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Output { stream: Box::new(stream), sent: 0 })))
    }

    fn send(&self, kind: &str, mut message: Value) {
        let output = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        output.sent += 1;
        (message["type"], message["seq"]) = (kind.into(), output.sent.into());
        let content = message.to_string();
        // An editor that has gone has closed the input too, and that ends the session.
        _ = write!(output.stream, "Content-Length: {}\r\n\r\n{content}", content.len()).and(output.stream.flush());
    }

    pub fn respond(&self, Heading { number, name }: &Heading, answer: Result<ResponseBody, String>) {
        let is_success = answer.is_ok();
        let mut message = answer.map_or_else(|error| json!({ "message": error, "body": {} }), |body| json!(body));
        (message["command"], message["request_seq"]) = (name.as_str().into(), (*number).into());
        message["success"] = is_success.into();
        self.send("response", message);
    }

    pub fn event(&self, event: Event) {
        let mut message = json!(event);
        if let Some(fields) = message.as_object_mut() {
            fields.retain(|_, field| !field.is_null());
        }
        self.send("event", message);
    }

    /// Writes some lines in the editor's console, if there are any.
    pub fn say(&self, category: OutputEventCategory, text: &str) {
        if !text.is_empty() {
            let output = format!("{}\n", text.strip_suffix('\n').unwrap_or(text));
            self.event(Event::Output(OutputEventBody { category: Some(category), output, ..Default::default() }));
        }
    }
}

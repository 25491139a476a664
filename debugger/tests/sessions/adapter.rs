//! The adapter's answers, above all to bad requests. `tests/editor` has a whole session with another party's client.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, PipeReader, PipeWriter, Read, Write};
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{CALLS, four, record};

/// An editor's end of a session.
struct Editor {
    requests: PipeWriter,
    messages: BufReader<PipeReader>,
    sent: u64,
    /// The events that have come, and that no test has looked for yet.
    events: Vec<Value>,
    adapter: JoinHandle<bool>,
    folder: TempDir,
}

impl Editor {
    fn new(source: &str) -> Self {
        let (replay, folder) = record(source, four);
        let ((input, requests), (messages, output)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let adapter = thread::spawn(|| clrig_debugger::serve_with(replay, BufReader::new(input), output).unwrap());
        let mut editor =
            Self { requests, messages: BufReader::new(messages), sent: 0, events: vec![], adapter, folder };
        editor.ask("initialize", json!({ "adapterID": "clrig" }));
        editor
    }

    /// Starts a session that stops where work-item 1 comes to a line.
    fn stopped_at(source: &str, line: u32) -> Self {
        let mut editor = Self::new(source);
        let breakpoints = json!([{ "line": line, "condition": "get_global_id(0) == 1" }]);
        editor.ask("setBreakpoints", json!({ "source": { "sourceReference": 1 }, "breakpoints": breakpoints }));
        editor.launch(json!({}));
        assert_eq!(editor.event("stopped")["reason"], "breakpoint");
        editor
    }

    fn launch(&mut self, options: Value) {
        self.ask("launch", options);
        self.ask("configurationDone", Value::Null);
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(self.messages.read_line(&mut header).unwrap(), 0, "the adapter has ended");
        }
        let mut content = vec![0; header.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap()];
        self.messages.read_exact(&mut content).unwrap();
        serde_json::from_slice(&content).unwrap()
    }

    /// Sends any text as a message, and returns the response.
    fn send(&mut self, content: &str) -> Value {
        write!(self.requests, "Content-Length: {}\r\n\r\n{content}", content.len()).unwrap();
        loop {
            match self.receive() {
                event if event["type"] == "event" => self.events.push(event),
                response => return response,
            }
        }
    }

    fn request(&mut self, command: &str, arguments: Value) -> Value {
        self.sent += 1;
        let request = json!({ "seq": self.sent, "type": "request", "command": command, "arguments": arguments });
        let response = self.send(&request.to_string());
        assert_eq!((&response["request_seq"], &response["command"]), (&request["seq"], &request["command"]));
        response
    }

    /// Returns the body of the response to a request that must succeed.
    #[track_caller]
    fn ask(&mut self, command: &str, arguments: Value) -> Value {
        let response = self.request(command, arguments);
        assert_eq!(response["success"], true, "{response}");
        response["body"].clone()
    }

    /// Returns the message of the response to a request that must fail.
    #[track_caller]
    fn refusal(&mut self, command: &str, arguments: Value) -> String {
        let response = self.request(command, arguments);
        assert_eq!(response["success"], false, "{response}");
        response["message"].as_str().unwrap().into()
    }

    /// Returns the body of the earliest event of a kind.
    fn event(&mut self, name: &str) -> Value {
        loop {
            if let Some(position) = self.events.iter().position(|event| event["event"] == name) {
                return self.events.remove(position)["body"].take();
            }
            assert!(self.events.iter().all(|event| event["event"] != "terminated"), "{:?}", self.events);
            let event = self.receive();
            self.events.push(event);
        }
    }

    fn evaluate(&mut self, expression: &str) -> Value {
        self.ask("evaluate", json!({ "expression": expression, "context": "repl" }))
    }

    /// Lists some children, each as "expression = value".
    fn children(&mut self, arguments: Value) -> Vec<String> {
        let body = self.ask("variables", arguments);
        let describe = |it: &Value| format!("{} = {}", it["evaluateName"].as_str().unwrap_or("?"), it["value"]);
        body["variables"].as_array().unwrap().iter().map(|it| describe(it).replace('"', "")).collect()
    }
}

#[test]
fn a_bad_request_is_refused_and_the_session_goes_on() {
    let mut editor = Editor::new(CALLS);
    for content in ["", "{", "[1]", "7", "{\"seq\": \"é\", \"command\": 3}", &"[".repeat(100_000)] {
        assert_eq!(editor.send(content)["success"], false, "{content}");
    }
    assert_eq!(editor.refusal("fly", Value::Null), "The request `fly` is not supported.");
    assert_eq!(editor.refusal("restartFrame", json!({ "frameId": 1 })), "The request `restartFrame` is not supported.");
    assert_eq!(editor.refusal("next", json!({})), "The arguments of `next` cannot be read: missing field `threadId`.");
    let early = editor.refusal("next", json!({ "threadId": 1 }));
    assert_eq!(early, "The run begins with `launch` and `configurationDone`.");
    assert_eq!(editor.refusal("evaluate", json!({ "expression": "1" })), "No kernel is running.");
    assert_eq!(editor.refusal("launch", json!({ "sources": 3 })), "`sources` must be a list of paths.");
    assert_eq!(editor.refusal("setExceptionBreakpoints", json!({ "filters": ["all"] })), "There is no filter `all`.");

    editor.launch(json!({ "stopOnEntry": true }));
    assert_eq!(editor.event("stopped")["reason"], "entry");
    assert_eq!(editor.refusal("attach", json!({})), "The session has been launched already.");
    assert_eq!(editor.refusal("exceptionInfo", json!({ "threadId": 2 })), "The run has not stopped at a finding.");
    editor.ask("disconnect", Value::Null);
    assert!(!editor.adapter.join().unwrap());
}

#[test]
fn extreme_numbers_are_refused_or_cut_down() {
    let mut editor = Editor::stopped_at(CALLS, 13);
    let data = editor.evaluate("data");
    for number in [i64::MIN, -1, 99, i64::MAX] {
        let arguments = json!({
            "threadId": number, "frameId": number, "variablesReference": number, "sourceReference": number,
            "expression": "i", "name": "i",
        });
        for command in ["next", "stackTrace", "scopes", "variables", "source", "evaluate", "dataBreakpointInfo"] {
            assert!(editor.refusal(command, arguments.clone()).contains(&number.to_string()), "{command}");
        }
        let arguments = json!({ "source": { "sourceReference": 1 }, "breakpoints": [{ "line": number }] });
        assert_eq!(editor.ask("setBreakpoints", arguments)["breakpoints"][0]["verified"], false);
    }
    let far = json!({ "variablesReference": data["variablesReference"], "start": i64::MAX, "count": i64::MAX });
    assert_eq!(editor.children(far), [""; 0]);
    let far = json!({ "memoryReference": data["memoryReference"], "offset": 12, "count": i64::MAX });
    let read = editor.ask("readMemory", far);
    // These are the bytes 13, 0, 0 and 0.
    assert_eq!((&read["data"], &read["unreadableBytes"]), (&json!("DQAAAA=="), &json!((1 << 20) - 4)));
    let wild = json!({ "memoryReference": "0x1/99", "count": 1 });
    assert_eq!(editor.refusal("readMemory", wild), "`0x1/99` refers to no memory.");
}

#[test]
fn a_message_without_a_usable_length_ends_the_session() {
    let long = "a".repeat(5000) + "\r\n\r\n";
    for input in ["Content-Length: 99999999999\r\n\r\n", "Content-Length: 9\r\n\r\n{}", "run\n\n", &long] {
        let (replay, folder) = record(CALLS, four);
        let output = folder.path().join("output");
        let outcome = clrig_debugger::serve_with(replay, Cursor::new(input.to_owned()), File::create(&output).unwrap());
        assert!(outcome.unwrap_err().to_string().starts_with("the editor's messages cannot be read: "), "{input}");
        assert!(fs::read_to_string(output).unwrap().contains("\"terminated\""));
    }
}

#[test]
fn values_unfold_into_their_parts() {
    let source = "kernel void k(global int *data) {
        struct { float2 speed; union { int whole; char low; }; } body;
        body.speed.y = 0.5f, body.whole = 256 + get_global_id(0);
        data[get_global_id(0)] = body.low;
    }";
    let mut editor = Editor::stopped_at(source, 4);
    let body = editor.evaluate("body");
    let members = editor.ask("variables", json!({ "variablesReference": body["variablesReference"] }));
    let [speed, unnamed] =
        [0, 1].map(|it| json!({ "variablesReference": members["variables"][it]["variablesReference"] }));
    assert_eq!(editor.children(speed), ["body.speed.x = <uninitialised>", "body.speed.y = 0.5"]);
    assert_eq!(editor.children(unnamed), ["body.whole = 257", "body.low = 1"]);

    let read = editor.ask("readMemory", json!({ "memoryReference": body["memoryReference"], "count": 12 }));
    assert_eq!((&read["data"], &read["unreadableBytes"]), (&json!(""), &json!(4)));
    let read = editor.ask("readMemory", json!({ "memoryReference": body["memoryReference"], "offset": 8, "count": 3 }));
    // These are the bytes 1, 1 and 0 of work-item 1.
    assert_eq!(read["data"], "AQEA");

    let rest = editor.evaluate("data + 1");
    assert_eq!(rest["indexedVariables"], 3);
    let page =
        json!({ "variablesReference": rest["variablesReference"], "start": 1, "count": 1, "format": { "hex": true } });
    assert_eq!(editor.children(page), ["(data + 1)[1] = 0xc"]);
}

#[test]
fn a_file_stands_in_for_a_source_only_if_the_editor_names_it_and_it_has_the_same_text() {
    let mut editor = Editor::new(CALLS);
    let [same, namesake, other] = ["renamed.cl", "test.cl", "other.cl"].map(|name| editor.folder.path().join(name));
    fs::write(&same, CALLS.replace('\n', "\r\n")).unwrap();
    fs::write(&namesake, format!("{CALLS} // edited")).unwrap();
    let mut set = |path| {
        let arguments = json!({ "source": { "path": path }, "breakpoints": [{ "line": 16 }] });
        let line = editor.ask("setBreakpoints", arguments)["breakpoints"][0]["line"].take();
        (line, editor.ask("loadedSources", Value::Null)["sources"][0]["path"].take())
    };
    assert_eq!(set(&other), (Value::Null, Value::Null));
    // Line 16 is `else`, which has no code.
    assert_eq!(set(&namesake), (json!(17), Value::Null));
    assert_eq!(set(&same), (json!(17), json!(same)));
}

#[test]
fn the_console_takes_commands_where_a_line_has_no_value() {
    let mut editor = Editor::stopped_at(CALLS, 14);
    assert_eq!(editor.evaluate("i")["result"], "1");
    assert_eq!(editor.evaluate("print total")["result"], "total = 122");
    let unknown = editor.refusal("evaluate", json!({ "expression": "n", "context": "repl" }));
    assert_eq!(unknown, "no variable `n` is in scope here");
    editor.refusal("evaluate", json!({ "expression": "continue", "context": "hover" }));

    editor.evaluate("delete");
    assert_eq!(editor.event("breakpoint")["reason"], "removed");
    editor.evaluate("next 2");
    assert_eq!(editor.event("stopped")["reason"], "step");
    assert_eq!(editor.evaluate("total")["result"], "-122");
}

#[test]
fn printf_becomes_output_and_a_finding_can_be_passed_over() {
    let source = r#"kernel void k(global int *data) {
        if (get_global_id(0) == 0) printf("Content-Length: %d\n\n", data[0]);
        data[get_global_id(0) + 4] = 0;
    }"#;
    let mut editor = Editor::new(source);
    editor.ask("setExceptionBreakpoints", json!({ "filters": ["hazards"] }));
    editor.launch(json!({}));
    assert_eq!(editor.event("exited")["exitCode"], 1);
    editor.event("terminated");
    assert!(editor.events.iter().all(|event| event["event"] != "stopped"));
    let printed = editor.events.iter().find(|event| event["body"]["category"] == "stdout").unwrap();
    assert_eq!(printed["body"]["output"], "Content-Length: 10\n\n");
}

#[test]
fn a_long_run_can_be_paused() {
    let source = "kernel void k(global int *data) {
        for (int j = 0; j < 5000; j++)
            data[get_global_id(0)] += j;
    }";
    let mut editor = Editor::stopped_at(source, 3);
    // Each of these steps runs the launch again, so that together they would take minutes.
    editor.evaluate("continue 4999");
    editor.event("stopped");
    editor.evaluate("reverse-step 9999");
    assert_eq!(editor.ask("threads", Value::Null)["threads"][0]["name"], "host");
    editor.ask("pause", json!({ "threadId": 1 }));
    assert_eq!(editor.event("stopped")["reason"], "pause");
}

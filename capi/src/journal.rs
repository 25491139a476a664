//! The format of the journal: the pipe through which all the processes of a run send their [`Message`]s to the command.
//!
//! A pipe is used because it needs no room on a disk and is not subject to limits on the size of a file. However, only
//! a short write is sure not to be mixed with those of other processes. So a message is cut into lines of the form
//! `SENDER MARK JSON`, without the spaces. The sender is a number that is new for each message of several lines, and
//! the mark says whether more of the message follows.

use std::collections::HashMap;

use crate::session::{Finding, Message, Origin};

/// The length of the longest line. It is the system's `PIPE_BUF`, the most that one write keeps in one piece.
const LINE_BYTES: usize = if cfg!(target_os = "linux") { 4096 } else { 512 };
const SENDER_BYTES: usize = 16;
const MORE: u8 = b'+';
const LAST: u8 = b'.';

/// Cuts a message into its lines. Each line must be written by a single call.
pub fn lines(sender: impl FnOnce() -> u64, json: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let pieces = json.chunks(LINE_BYTES - SENDER_BYTES - 2);
    let count = pieces.len();
    let sender = if count > 1 { sender() } else { 0 };
    pieces.zip(1..).map(move |(piece, number)| {
        [format!("{sender:016x}").as_bytes(), &[if number == count { LAST } else { MORE }], piece, b"\n"].concat()
    })
}

/// Puts messages together from their lines. Anything that cannot be read becomes a defect, since it may have been one.
#[derive(Default)]
pub struct Assembler {
    /// The start of each message whose last line has not come, by sender.
    unfinished: HashMap<Vec<u8>, Vec<u8>>,
}

impl Assembler {
    /// Takes a line without its newline, and returns the message that it completes, if any.
    pub fn take(&mut self, line: &[u8]) -> Option<Message> {
        let Some((sender, [mark @ (MORE | LAST), piece @ ..])) = line.split_at_checked(SENDER_BYTES) else {
            return Some(lost("something else wrote to the pipe that carries the findings"));
        };
        let mut json = self.unfinished.remove(sender).unwrap_or_default();
        json.extend(piece);
        if *mark == MORE {
            self.unfinished.insert(sender.into(), json);
            return None;
        }
        Some(serde_json::from_slice(&json).unwrap_or_else(|_| lost("a process's report is damaged")))
    }

    /// Returns a defect if some process stopped in the middle of sending a finding.
    pub fn finish(self) -> Option<Message> {
        let is_cut_short = self.unfinished.values().any(|json| json.starts_with(br#"{"Finding""#));
        is_cut_short.then(|| lost("a process ended while it was reporting a finding"))
    }
}

fn lost(cause: &str) -> Message {
    Message::Finding(Finding::internal(format!("{cause}, so a defect may have been lost"), Origin::default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines_of_finding(sender: u64, message: &str) -> Vec<Vec<u8>> {
        let finding = Message::Finding(Finding::internal(message.into(), Origin::default()));
        lines(|| sender, &serde_json::to_vec(&finding).unwrap()).collect()
    }

    fn text(message: Message) -> String {
        let Message::Finding(Finding { message, defect: true, .. }) = message else { panic!("{message:?}") };
        message
    }

    #[test]
    fn long_messages_come_whole_out_of_interleaved_lines() {
        let sent = ["é\n".repeat(5000), "è\n".repeat(5000)];
        let mixed = lines_of_finding(1, &sent[0]).into_iter().zip(lines_of_finding(2, &sent[1]));
        let mut assembler = Assembler::default();
        let lines = mixed.flat_map(<[_; 2]>::from).inspect(|line| assert!(line.len() <= LINE_BYTES));
        let heard: Vec<_> = lines.filter_map(|line| assembler.take(&line[..line.len() - 1])).map(text).collect();
        assert_eq!(heard, sent);
        assert!(assembler.finish().is_none());
    }

    #[test]
    fn half_a_finding_and_a_foreign_line_are_defects() {
        let (mut assembler, first) = (Assembler::default(), lines_of_finding(1, &"x".repeat(5000)).remove(0));
        assert!(assembler.take(&first[..first.len() - 1]).is_none());
        assert!(text(assembler.take(b"hello").unwrap()).starts_with("something else wrote"));
        assert!(text(assembler.finish().unwrap()).starts_with("a process ended while"));
    }
}

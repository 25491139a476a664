//! Checks where pragmas stand, and parses those that give hints for loops.

use super::{Parsed, Parser};
use crate::front::common::arena::Id;
use crate::front::common::token::{Punct, TokenKind};
use crate::front::opencl_c::ast::Expression;
use crate::front::preprocess::{PlacedPragma, Placement};
use crate::warning::Warning;

/// The options of `#pragma clang loop` that take a word, with the words.
const STATES: [(&str, &[&str]); 6] = [
    ("unroll", &["enable", "full", "disable"]),
    ("vectorize", &["enable", "assume_safety", "disable"]),
    ("interleave", &["enable", "assume_safety", "disable"]),
    ("vectorize_predicate", &["enable", "disable"]),
    ("distribute", &["enable", "disable"]),
    ("pipeline", &["disable"]),
];
const COUNTS: [&str; 4] = ["unroll_count", "vectorize_width", "interleave_count", "pipeline_initiation_interval"];

impl<'a> Parser<'a> {
    pub(super) fn at_pragma(&self) -> bool {
        self.pragmas.first().is_some_and(|pragma| pragma.before_token <= self.position)
    }

    /// Takes the pragmas up to the next token, and gives those that stand just before it. A pragma that has been passed
    /// stood within a statement or a declaration, and is an error. So is one whose placement is not `allowed` here.
    /// `#pragma pack` is allowed wherever this is called.
    pub(super) fn pragmas_between(&mut self, allowed: &[Placement]) -> &'a [PlacedPragma] {
        let count = self.pragmas.iter().take_while(|pragma| pragma.before_token <= self.position).count();
        let reached = self.pragmas.split_off(..count).unwrap_or_default();
        let (passed, here) = reached.split_at(reached.partition_point(|pragma| pragma.before_token < self.position));
        // After an error, pragmas are passed along with the tokens that are skipped.
        let passed = if self.error_count == 0 { passed } else { &[] };
        let is_allowed = |placement| placement == Placement::BetweenMembers || allowed.contains(&placement);
        let misplaced = passed.first().or_else(|| here.iter().find(|pragma| !is_allowed(pragma.placement)));
        if let Some(PlacedPragma { name, span, placement, .. }) = misplaced {
            self.error(
                *span,
                match placement {
                    Placement::BeforeLoop => {
                        format!("expected a for, while, or do-while loop to follow '#pragma {name}'")
                    }
                    Placement::StartOfBlock => {
                        format!(
                            "'#pragma {name}' can only appear at file scope or at the start of a compound statement"
                        )
                    }
                    _ => format!("'#pragma {name}' can only appear between declarations or statements"),
                },
            );
        }
        here
    }

    /// Takes the pragmas before a statement or the end of a block, and gives the counts of those that are loop hints.
    pub(super) fn statement_pragmas(&mut self) -> Vec<Id<Expression>> {
        if !self.at_pragma() {
            return Vec::new();
        }
        let mut allowed = vec![Placement::BetweenStatements];
        if self.tokens[self.position.saturating_sub(1)].kind == TokenKind::Punct(Punct::LeftBrace) {
            allowed.push(Placement::StartOfBlock);
        }
        if self.at_loop() {
            allowed.push(Placement::BeforeLoop);
        }
        let (mut counts, mut unrolling) = (Vec::new(), None);
        for pragma in self.pragmas_between(&allowed).iter().filter(|pragma| pragma.placement == Placement::BeforeLoop) {
            if matches!(pragma.name, "unroll" | "nounroll")
                && let Some(earlier) = unrolling.replace(pragma.name)
            {
                self.error(
                    pragma.span,
                    format!("duplicate directives '#pragma {earlier}' and '#pragma {}'", pragma.name),
                );
            }
            let outer = (self.tokens, self.position, self.pragmas);
            (self.tokens, self.position, self.pragmas) = (&pragma.operands, 0, &[]);
            if self.loop_hint(pragma.name, &mut counts).is_ok() && !self.at_end() {
                let message = format!("extra tokens at end of '#pragma {}' - ignored", pragma.name);
                self.warn(Warning::IgnoredPragmas, self.span(), message);
            }
            (self.tokens, self.position, self.pragmas) = outer;
        }
        counts
    }

    fn loop_hint(&mut self, name: &str, counts: &mut Vec<Id<Expression>>) -> Parsed<()> {
        match name {
            "clang loop" => {
                self.loop_option(counts)?;
                while matches!(self.peek(), TokenKind::Identifier(_)) {
                    self.loop_option(counts)?;
                }
            }
            _ if self.at_end() || name.starts_with("no") => {}
            // A parenthesis belongs to the pragma and not to the count, so `(2) * 2` has extra tokens and is ignored.
            _ if self.at(Punct::LeftParen) => {
                self.skip_group();
                if self.at_end() {
                    self.position = 1;
                    counts.push(self.assignment()?);
                    self.expect(Punct::RightParen)?;
                }
            }
            _ => counts.push(self.assignment()?),
        }
        Ok(())
    }

    /// Parses one option of `#pragma clang loop`, such as `unroll(full)`.
    fn loop_option(&mut self, counts: &mut Vec<Id<Expression>>) -> Parsed<()> {
        let option = self.peek().text(self.names);
        let states = STATES.iter().find(|known| known.0 == option).map(|known| known.1);
        if states.is_none() && !COUNTS.contains(&option) {
            return self.fail("expected an option of '#pragma clang loop', such as unroll or unroll_count");
        }
        self.advance();
        self.expect(Punct::LeftParen)?;
        let word = self.peek().text(self.names);
        match states {
            Some(states) if states.contains(&word) => _ = self.advance(),
            Some(states) => return self.fail(format!("invalid argument; expected one of '{}'", states.join("', '"))),
            None if option == "vectorize_width" && matches!(word, "fixed" | "scalable") => _ = self.advance(),
            None => counts.push(self.assignment()?),
        }
        if option == "vectorize_width" && self.eat(Punct::Comma) {
            self.name()?;
        }
        self.expect(Punct::RightParen)
    }
}

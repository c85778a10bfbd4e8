//! Parses commands. Their words are in `words.rs`.

use std::rc::Rc;
use std::sync::Arc;

use super::cursor::ShellParser;
use super::tree::{
    Arm, ArmEnd, Assigned, Branch, CommandKind, DECLARERS, ListLink, Loop, PartKind,
    ShellAssignment, ShellCommand, Word, WordPart, name_length, plain,
};
use super::words::Surroundings;
use crate::config::syntax::error::Result;
use crate::config::syntax::place::Place;

const CLOSING_KEYWORDS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// Here and below, the longest comes first where one starts another.
const ARM_ENDS: [&str; 3] = [";;&", ";;", ";&"];
const REDIRECTIONS: [&str; 12] = [
    "<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", ">|", "<>", ">", "<",
];

pub fn script(source: &str, file: &Arc<str>) -> Result<Vec<ShellCommand>> {
    let mut parser = ShellParser::new(source, Place::new(file, 1));
    let commands = parser.list()?;
    if !parser.rest.is_empty() {
        return Err(parser.unexpected("a command"));
    }
    Ok(commands)
}

impl ShellParser<'_> {
    /// Commands up to whatever closes the construct around them.
    pub fn list(&mut self) -> Result<Vec<ShellCommand>> {
        let mut commands = Vec::new();
        self.skip_empty_lines();
        while !self.at_end_of_list() {
            commands.push(self.chain()?);
            if !self.at_any(&ARM_ENDS) {
                self.eat_any(&[";", "&"]);
            }
            self.skip_empty_lines();
        }
        Ok(commands)
    }

    fn at_end_of_list(&self) -> bool {
        self.rest.is_empty()
            || self.rest.starts_with(')')
            || self.at_any(&ARM_ENDS)
            || (self.in_backquotes && self.rest.starts_with('`'))
            || CLOSING_KEYWORDS
                .iter()
                .any(|keyword| self.at_keyword(keyword))
    }

    fn list_until(&mut self, closer: &str, opened_on: u64) -> Result<Vec<ShellCommand>> {
        let commands = self.list()?;
        self.expect(closer, opened_on)?;
        Ok(commands)
    }

    fn chain(&mut self) -> Result<ShellCommand> {
        let line = self.place.line;
        let first = self.pipeline()?;
        if !self.at_any(&["&&", "||"]) {
            return Ok(first);
        }
        let mut links = vec![ListLink {
            needs_success: true,
            command: first,
        }];
        while let Some(operator) = self.eat_any(&["&&", "||"]) {
            self.skip_empty_lines();
            links.push(ListLink {
                needs_success: operator == "&&",
                command: self.pipeline()?,
            });
        }
        Ok(ShellCommand {
            kind: CommandKind::Chain(links),
            line,
        })
    }

    fn pipeline(&mut self) -> Result<ShellCommand> {
        let line = self.place.line;
        let mut stages = vec![self.nested(Self::command)?];
        while !self.rest.starts_with("||") && self.eat_any(&["|&", "|"]).is_some() {
            self.skip_empty_lines();
            stages.push(self.nested(Self::command)?);
        }
        if stages.len() == 1 {
            return Ok(stages.remove(0));
        }
        Ok(ShellCommand {
            kind: CommandKind::Pipeline(stages),
            line,
        })
    }

    fn command(&mut self) -> Result<ShellCommand> {
        self.skip_blanks();
        let line = self.place.line;
        let kind = if self.eat_keyword("!") {
            CommandKind::Not(Box::new(self.nested(Self::command)?))
        } else if self.eat_keyword("if") {
            self.branches(line)?
        } else if self.eat_keyword("case") {
            self.case(line)?
        } else if self.eat_keyword("for") || self.eat_keyword("select") {
            self.for_loop(line)?
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            CommandKind::Loop(Loop {
                body: self.loop_body(line)?,
                ..Loop::default()
            })
        } else if self.eat_keyword("{") {
            CommandKind::Group(self.list_until("}", line)?)
        } else if self.eat_keyword("[[") {
            self.test(line)?
        } else if self.eat("((") {
            CommandKind::Arithmetic(self.arithmetic(line)?)
        } else if self.eat("(") {
            CommandKind::Subshell(self.list_until(")", line)?)
        } else if let Some(name) = self.function_name() {
            self.skip_empty_lines();
            CommandKind::Function {
                name,
                body: Rc::new(self.nested(Self::command)?),
            }
        } else {
            self.simple()?
        };
        self.skip_redirections()?;
        Ok(ShellCommand { kind, line })
    }

    /// Steps over `name()` or `function name`.
    fn function_name(&mut self) -> Option<String> {
        let has_keyword = self.eat_keyword("function");
        self.skip_blanks();
        let length = self
            .rest
            .find(|c: char| !c.is_ascii_alphanumeric() && !"_-:.".contains(c))?;
        let (name, behind) = self.rest.split_at(length);
        if name.is_empty() {
            return None;
        }
        match behind_empty_parentheses(behind) {
            Some(body) => self.advance_to(body),
            None if has_keyword => self.advance_to(behind),
            None => return None,
        };
        Some(name.to_owned())
    }

    fn branches(&mut self, line: u64) -> Result<CommandKind> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.eat_keyword("elif") {
            let condition = self.list_until("then", line)?;
            branches.push(Branch {
                condition,
                body: self.list()?,
            });
        }
        if self.eat_keyword("else") {
            branches.push(Branch {
                condition: Vec::new(),
                body: self.list()?,
            });
        }
        self.expect("fi", line)?;
        Ok(CommandKind::If(branches))
    }

    fn case(&mut self, line: u64) -> Result<CommandKind> {
        let subject = self.next_word()?.unwrap_or_default();
        self.skip_empty_lines();
        self.expect("in", line)?;
        self.skip_empty_lines();
        let mut arms = Vec::new();
        while !self.eat_keyword("esac") {
            arms.push(self.arm(line)?);
            self.skip_empty_lines();
        }
        Ok(CommandKind::Case { subject, arms })
    }

    fn arm(&mut self, line: u64) -> Result<Arm> {
        self.eat("(");
        let mut patterns = Vec::new();
        while let Some(pattern) = self.next_word()? {
            patterns.push(pattern);
            self.skip_blanks();
            self.eat("|");
        }
        self.expect(")", line)?;
        let body = self.list()?;
        let end = match self.eat_any(&ARM_ENDS) {
            Some(";&") => ArmEnd::RunNext,
            Some(";;&") => ArmEnd::TestNext,
            _ => ArmEnd::Stop,
        };
        Ok(Arm {
            patterns,
            body,
            end,
        })
    }

    fn for_loop(&mut self, line: u64) -> Result<CommandKind> {
        self.skip_blanks();
        let mut repeated = Loop::default();
        if self.eat("((") {
            self.arithmetic(line)?;
        } else if let Some(variable) = self.next_word()? {
            plain(&variable)
                .unwrap_or_default()
                .clone_into(&mut repeated.variable);
        }
        self.skip_blanks();
        if self.eat_keyword("in") {
            while let Some(word) = self.next_word()? {
                repeated.words.push(word);
            }
        }
        self.eat(";");
        repeated.body = self.loop_body(line)?;
        Ok(CommandKind::Loop(repeated))
    }

    /// Steps over any condition, which is not followed.
    fn loop_body(&mut self, line: u64) -> Result<Vec<ShellCommand>> {
        self.list_until("do", line)?;
        self.list_until("done", line)
    }

    fn test(&mut self, line: u64) -> Result<CommandKind> {
        let mut words = Vec::new();
        self.skip_empty_lines();
        while !self.eat_keyword("]]") {
            let word = if let Some(operator) = self.eat_any(&["&&", "||", "(", ")", "<", ">"]) {
                vec![WordPart {
                    kind: PartKind::Literal(operator.to_owned()),
                    is_quoted: false,
                    line,
                }]
            } else if words.last().and_then(plain) == Some("=~") {
                self.word(Surroundings::Regex)?
            } else {
                self.word(Surroundings::Bare)?
            };
            if word.is_empty() {
                return Err(self.unexpected(&format!("`]]` for line {line}")));
            }
            words.push(word);
            self.skip_empty_lines();
        }
        Ok(CommandKind::Test(words))
    }

    fn simple(&mut self) -> Result<CommandKind> {
        let mut assignments = Vec::new();
        let mut words = Vec::new();
        let length_before = self.rest.len();
        loop {
            self.skip_redirections()?;
            if takes_assignments(&words)
                && let Some(assignment) = self.assignment()?
            {
                assignments.push(assignment);
            } else if let Some(word) = self.next_word()? {
                words.push(word);
            } else if self.rest.len() == length_before {
                return Err(self.unexpected("a command"));
            } else {
                return Ok(CommandKind::Simple { assignments, words });
            }
        }
    }

    fn assignment(&mut self) -> Result<Option<ShellAssignment>> {
        let line = self.place.line;
        let (name, behind) = self.rest.split_at(name_length(self.rest));
        if name.is_empty() || !(behind.starts_with('=') || behind.starts_with("+=")) {
            return Ok(None);
        }
        self.count_node()?;
        self.advance_to(behind);
        let appends = self.eat_any(&["+=", "="]) == Some("+=");
        let value = if self.eat("(") {
            Assigned::Array(self.array(line)?)
        } else {
            Assigned::Word(self.word(Surroundings::Bare)?)
        };
        Ok(Some(ShellAssignment {
            name: name.to_owned(),
            appends,
            value,
        }))
    }

    fn array(&mut self, line: u64) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        self.skip_empty_lines();
        while let Some(word) = self.next_word()? {
            words.push(word);
            self.skip_empty_lines();
        }
        self.expect(")", line)?;
        Ok(words)
    }

    fn skip_redirections(&mut self) -> Result<()> {
        while let Some(operator) = self.eat_redirection() {
            if self.eat("(") {
                let line = self.place.line;
                self.nested(|parser| parser.list_until(")", line))?;
                continue;
            }
            let target = self.next_word()?.unwrap_or_default();
            if operator == "<<" || operator == "<<-" {
                self.document_ends
                    .push(target.iter().filter_map(WordPart::literal).collect());
            }
        }
        Ok(())
    }

    /// Steps over an operator such as `2>`.
    fn eat_redirection(&mut self) -> Option<&'static str> {
        self.skip_blanks();
        let behind_number = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let operator = REDIRECTIONS
            .into_iter()
            .find(|operator| behind_number.starts_with(operator))?;
        self.advance_to(&behind_number[operator.len()..]);
        Some(operator)
    }

    fn next_word(&mut self) -> Result<Option<Word>> {
        self.skip_blanks();
        let word = self.word(Surroundings::Bare)?;
        Ok(if word.is_empty() { None } else { Some(word) })
    }
}

/// Whether `NAME=value` is an assignment behind these words.
fn takes_assignments(words: &[Word]) -> bool {
    match words.first() {
        Some(program) => plain(program).is_some_and(|name| DECLARERS.contains(&name)),
        None => true,
    }
}

fn behind_empty_parentheses(text: &str) -> Option<&str> {
    let inside = text.trim_start_matches(' ').strip_prefix('(')?;
    inside.trim_start_matches(' ').strip_prefix(')')
}

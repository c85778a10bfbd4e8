//! Follows lists, branches, loops and pipelines.

use std::rc::Rc;
use std::slice;

use super::conditions::Brackets;
use super::state::{ExitStatus, FAILURE, Jump, SUCCESS, Shell, both, either, not};
use super::text::Text;
use super::tree::{Arm, ArmEnd, Branch, CommandKind, ListLink, Loop, ShellCommand, Word};
use crate::config::syntax::error::Result;
use crate::config::syntax::limits::check_depth;
use crate::config::syntax::place::Place;

/// What following one command counts as, so that empty loops and calls also reach the limit.
const COMMAND_COST: usize = 256;

impl Shell {
    pub fn list(&mut self, commands: &[ShellCommand]) -> Result<ExitStatus> {
        let mut status = SUCCESS;
        for command in commands {
            if self.pending_jump.is_some() {
                break;
            }
            status = self.command(command)?;
        }
        Ok(status)
    }

    pub fn command(&mut self, command: &ShellCommand) -> Result<ExitStatus> {
        let place = &self.place(command.line);
        self.depth += 1;
        check_depth(self.depth, place)?;
        self.spend(COMMAND_COST, place)?;
        let status = match &command.kind {
            CommandKind::Simple { assignments, words } => self.simple(assignments, words, place)?,
            CommandKind::Group(commands) => self.list(commands)?,
            CommandKind::Subshell(commands) => self.subshell(commands, place)?,
            CommandKind::Not(command) => not(self.command(command)?),
            CommandKind::Pipeline(stages) => self.pipeline(stages, place)?,
            CommandKind::Chain(links) => self.chain(links, place)?,
            CommandKind::If(branches) => self.branches(branches, place)?,
            CommandKind::Case { subject, arms } => self.case(subject, arms, place)?,
            CommandKind::Loop(repeated) => {
                self.up_to(Jump::Break, |shell| shell.repeat(repeated, place))?
            }
            CommandKind::Function { name, body } => {
                self.functions.insert(name.clone(), Rc::clone(body));
                SUCCESS
            }
            CommandKind::Test(words) => {
                let texts: Result<Vec<Text>> = words.iter().map(|word| self.text(word)).collect();
                self.test(&texts?, Brackets::Double)
            }
            CommandKind::Arithmetic(expression) => {
                let expression = self.text(expression)?;
                self.arithmetic(&expression, place)?
            }
        };
        self.depth -= 1;
        Ok(status)
    }

    /// What `$(commands)` prints.
    pub fn output_of(&mut self, commands: &[ShellCommand], place: &Place) -> Result<Text> {
        let outer = self.output.replace(Vec::new());
        self.output_status = self.subshell(commands, place)?;
        let printed = std::mem::replace(&mut self.output, outer);
        Ok(Text::join(&printed.unwrap_or_default(), place))
    }

    /// Follows `commands` if they run, and in doubt if they may.
    fn list_if(
        &mut self,
        runs: ExitStatus,
        commands: &[ShellCommand],
        place: &Place,
    ) -> Result<ExitStatus> {
        match runs {
            SUCCESS => self.list(commands),
            FAILURE => Ok(SUCCESS),
            None => {
                let reason = format!(
                    "it depends on the condition at {place}, \
                     which only running the script would decide"
                );
                let outer = self.branch_doubt.replace(reason.into());
                self.list(commands)?;
                self.branch_doubt = outer;
                Ok(None)
            }
        }
    }

    fn subshell(&mut self, commands: &[ShellCommand], place: &Place) -> Result<ExitStatus> {
        let copied = self
            .variables
            .keys()
            .map(|name| name.len() + size_of::<Text>());
        self.spend(copied.sum(), place)?;
        let variables = self.variables.clone();
        let folder = self.folder.clone();
        let status = self.enclosed(|shell| shell.list(commands))?;
        self.variables = variables;
        self.folder = folder;
        Ok(status)
    }

    fn pipeline(&mut self, stages: &[ShellCommand], place: &Place) -> Result<ExitStatus> {
        let printed_before = self.output.as_ref().map_or(0, Vec::len);
        for stage in stages {
            // Only the last stage prints to the pipeline's reader.
            if let Some(output) = &mut self.output {
                output.truncate(printed_before);
            }
            self.subshell(slice::from_ref(stage), place)?;
        }
        Ok(None)
    }

    fn chain(&mut self, links: &[ListLink], place: &Place) -> Result<ExitStatus> {
        let mut status = SUCCESS;
        for link in links {
            let runs = if link.needs_success {
                status
            } else {
                not(status)
            };
            if runs != FAILURE {
                status = self.list_if(runs, slice::from_ref(&link.command), place)?;
            }
        }
        Ok(status)
    }

    fn branches(&mut self, branches: &[Branch], place: &Place) -> Result<ExitStatus> {
        let mut any_taken = FAILURE;
        let mut status = SUCCESS;
        for branch in branches {
            if any_taken == SUCCESS {
                break;
            }
            let holds = self.list(&branch.condition)?;
            let runs = both(not(any_taken), holds);
            status = both(status, self.list_if(runs, &branch.body, place)?);
            any_taken = either(any_taken, holds);
        }
        Ok(status)
    }

    fn case(&mut self, subject: &Word, arms: &[Arm], place: &Place) -> Result<ExitStatus> {
        let subject = self.text(subject)?;
        let subject = self.assume(&subject);
        let mut any_taken = FAILURE;
        let mut status = SUCCESS;
        let mut falls_through = FAILURE;
        for arm in arms {
            let holds = self.matches_any(subject.as_deref(), &arm.patterns)?;
            let runs = either(falls_through, both(not(any_taken), holds));
            status = both(status, self.list_if(runs, &arm.body, place)?);
            falls_through = both(runs, Some(arm.end == ArmEnd::RunNext));
            if arm.end == ArmEnd::Stop {
                any_taken = either(any_taken, either(holds, runs));
            }
        }
        Ok(status)
    }

    fn matches_any(&mut self, subject: Option<&str>, patterns: &[Word]) -> Result<ExitStatus> {
        let mut holds = FAILURE;
        for pattern in patterns {
            let matches = match (subject, self.text(pattern)?.assumed()) {
                (Some(subject), Some(pattern)) => self.matches(subject, &pattern),
                _ => None,
            };
            holds = either(holds, matches);
        }
        Ok(holds)
    }

    /// A `for` over known words is unrolled. Any other loop is followed once, in doubt.
    fn repeat(&mut self, repeated: &Loop, place: &Place) -> Result<ExitStatus> {
        let Loop {
            variable,
            words,
            body,
        } = repeated;
        let items = self.fields(words)?;
        if !items.is_empty() && items.iter().all(is_known_word) {
            for item in items {
                self.assign(variable, vec![item], place)?;
                self.turn(SUCCESS, body, place)?;
                if self.pending_jump.is_some() {
                    break;
                }
            }
            return Ok(SUCCESS);
        }
        let changing = Text::unknown(&format!("it changes in the loop at {place}"), place);
        self.assign(variable, vec![changing], place)?;
        // The usual loop around a `case` reads the script's options, and none are given.
        let has_case = body
            .iter()
            .any(|command| matches!(command.kind, CommandKind::Case { .. }));
        let mut arguments = self.arguments.iter().flatten();
        let has_arguments = arguments.any(|argument| !argument.read().is_empty());
        if has_case && !has_arguments {
            self.assumed_unset.insert("@".to_owned());
            return Ok(SUCCESS);
        }
        self.turn(None, body, place)
    }

    /// Follows one turn of a loop.
    fn turn(
        &mut self,
        runs: ExitStatus,
        body: &[ShellCommand],
        place: &Place,
    ) -> Result<ExitStatus> {
        self.loop_depth += 1;
        let status = self.up_to(Jump::Continue, |shell| shell.list_if(runs, body, place))?;
        self.loop_depth -= 1;
        Ok(status)
    }
}

/// Whether the word is certain, and no pattern that the shell would expand.
fn is_known_word(item: &Text) -> bool {
    item.certain()
        .is_ok_and(|item| !item.contains(['*', '?', '{']))
}

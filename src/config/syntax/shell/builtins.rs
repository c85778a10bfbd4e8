//! Simple commands. The few whose effect on variables can be told are followed; the rest are
//! only noted.

use std::mem;
use std::path::PathBuf;

use super::conditions::Brackets;
use super::files::Files;
use super::parse;
use super::state::{CurrentFile, ExitStatus, FAILURE, Jump, SUCCESS, Shell, UnreadSource};
use super::text::Text;
use super::tree::{DECLARERS, ShellAssignment, ShellCommand, Word, plain};
use crate::config::syntax::error::{Error, Result};
use crate::config::syntax::place::Place;
use crate::text;

const MAX_SOURCE_DEPTH: usize = 16;
/// What trying to read a file counts as, even if that fails.
const SOURCE_COST: usize = 256 << 10;
/// Files that scripts source for the paths of their tools.
const TOOL_FILES: [&str; 7] = [
    "activate",
    "conda.sh",
    "setvars.sh",
    "set_env.sh",
    ".bashrc",
    ".bash_profile",
    ".profile",
];

impl Shell {
    pub fn simple(
        &mut self,
        assignments: &[ShellAssignment],
        words: &[Word],
        place: &Place,
    ) -> Result<ExitStatus> {
        let fields = self.fields(words)?;
        let Some((program, arguments)) = fields.split_first() else {
            self.output_status = SUCCESS;
            self.assign_all(assignments, place)?;
            return Ok(self.output_status);
        };
        let name = program.read();
        if let Some(body) = self.functions.get(&name).cloned() {
            return self.with_variables(assignments, place, |shell| shell.call(&body, arguments));
        }
        match name.as_str() {
            "local" => self.declare_local(assignments, arguments, place)?,
            name if DECLARERS.contains(&name) => self.declare(assignments, arguments, place)?,
            "unset" => self.unset(arguments, place)?,
            "source" | "." => {
                self.source_with(assignments, arguments.first().unwrap_or(program), place)?
            }
            "[" => {
                let inside = &arguments[..arguments.len().saturating_sub(1)];
                return Ok(self.test(inside, Brackets::Single));
            }
            "test" => return Ok(self.test(arguments, Brackets::Single)),
            "let" => return self.evaluate_all(arguments, place),
            "cd" => self.change_folder(arguments, place)?,
            "set" => self.set_arguments(arguments),
            "shift" => self.shift_arguments(arguments),
            "return" => self.leave_function(arguments),
            "break" => self.leave_loop(Jump::Break, arguments),
            "continue" => self.leave_loop(Jump::Continue, arguments),
            // An `exit` under a condition guards against a wrong call, and ours is a right one.
            "exit" if self.depth == 1 => self.pending_jump = Some(Jump::Return),
            "false" => return Ok(FAILURE),
            "true" | ":" | "exit" => {}
            _ => {
                self.doubt_assigned(&name, arguments, place)?;
                let written = words.first().and_then(plain).unwrap_or(&name);
                return Ok(self.program(written, fields, place));
            }
        }
        Ok(SUCCESS)
    }

    fn call(&mut self, body: &ShellCommand, arguments: &[Text]) -> Result<ExitStatus> {
        let outer_arguments = self.arguments.replace(arguments.to_vec());
        let status = self.enclosed(|shell| shell.command(body))?;
        self.arguments = outer_arguments;
        Ok(status)
    }

    /// `set -- words`. With other words than plain ones it passes on the script's own arguments.
    fn set_arguments(&mut self, arguments: &[Text]) {
        if let [dashes, words @ ..] = arguments
            && dashes.read() == "--"
            && !words.is_empty()
            && words
                .iter()
                .all(|word| word.certain().is_ok_and(|word| !word.is_empty()))
        {
            self.replace_arguments(words.to_vec());
        }
    }

    fn shift_arguments(&mut self, arguments: &[Text]) {
        let count = arguments
            .first()
            .map_or(Ok(1), |count| count.read().parse());
        if let (Some(old), Ok(count)) = (&self.arguments, count)
            && let Some(rest) = old.get(count..)
        {
            self.replace_arguments(rest.to_vec());
        }
    }

    fn replace_arguments(&mut self, mut arguments: Vec<Text>) {
        self.charge(arguments.iter().map(Text::size).sum());
        if let Some(reason) = self.doubt() {
            arguments = arguments
                .into_iter()
                .map(|argument| argument.in_doubt(reason))
                .collect();
        }
        self.arguments = Some(arguments);
    }

    fn evaluate_all(&mut self, expressions: &[Text], place: &Place) -> Result<ExitStatus> {
        let mut status = None;
        for expression in expressions {
            status = self.arithmetic(expression, place)?;
        }
        Ok(status)
    }

    fn change_folder(&mut self, arguments: &[Text], place: &Place) -> Result<()> {
        if let Some(Ok(folder)) = arguments.last().map(Text::certain) {
            self.folder.push(folder);
            self.spend(self.folder.as_os_str().len(), place)?;
        }
        Ok(())
    }

    /// Notes a program that the script would start. `written` is its name as the script has it.
    fn program(&mut self, written: &str, fields: Vec<Text>, place: &Place) -> ExitStatus {
        let printed = self.printed(&fields, place);
        let status = if printed.is_some() { SUCCESS } else { None };
        let doubt = self.doubt().cloned();
        if let Some(output) = &mut self.output {
            let mut printed = printed.unwrap_or_else(|| {
                let reason = format!("it comes from running `{}`", text::clipped(written));
                Text::unknown(&reason, place)
            });
            if let Some(reason) = &doubt {
                printed = printed.in_doubt(reason);
            }
            output.push(printed);
        } else if printed.is_none() {
            // Even in doubt: one of several ways to start the same job is as good as another.
            self.commands.push(fields);
        }
        status
    }

    /// The output of the programs with which scripts compute paths and sizes.
    fn printed(&self, fields: &[Text], place: &Place) -> Option<Text> {
        let (program, arguments) = fields.split_first()?;
        let path = match program.read().as_str() {
            "echo" => return Some(Text::join(arguments, place)),
            "expr" => return Some(self.number_text(&Text::join(arguments, place), place)),
            "pwd" => self.folder.clone(),
            "readlink" | "realpath" => self.folder.join(last_path(arguments)?),
            "basename" if arguments.len() == 1 => last_path(arguments)?.file_name()?.into(),
            "dirname" => match last_path(arguments)?.parent()? {
                folder if folder.as_os_str().is_empty() => PathBuf::from("."),
                folder => folder.to_owned(),
            },
            _ => return None,
        };
        Some(Text::new(&path.to_string_lossy(), place))
    }

    /// `NAME=value source file`.
    fn source_with(
        &mut self,
        assignments: &[ShellAssignment],
        target: &Text,
        place: &Place,
    ) -> Result<()> {
        self.with_variables(assignments, place, |shell| shell.source(target, place))
    }

    fn source(&mut self, target: &Text, place: &Place) -> Result<()> {
        if self.source_depth >= MAX_SOURCE_DEPTH {
            return Err(Error::SourcedTooDeep {
                place: place.clone(),
                limit: MAX_SOURCE_DEPTH,
            });
        }
        self.spend(SOURCE_COST, place)?;
        let (file, commands) = match self.load(target) {
            Ok(loaded) => loaded,
            Err(reason) => {
                self.unread.push(UnreadSource {
                    place: place.clone(),
                    reason,
                    may_configure: !sets_up_tools(target),
                });
                return Ok(());
            }
        };
        let outer = mem::replace(&mut self.file, file);
        self.source_depth += 1;
        self.enclosed(|shell| shell.list(&commands))?;
        self.source_depth -= 1;
        self.file = outer;
        Ok(())
    }

    /// The commands of a file, or why they cannot be read.
    fn load(&self, target: &Text) -> std::result::Result<(CurrentFile, Vec<ShellCommand>), String> {
        let path = self.folder.join(target.certain()?);
        let source = self.files.read(&path)?;
        self.charge(source.len());
        let file = CurrentFile {
            path: path.to_string_lossy().into_owned(),
            shown: Files::shown(&path),
        };
        let commands = parse::script(&source, &file.shown).map_err(|error| error.to_string())?;
        Ok((file, commands))
    }
}

fn sets_up_tools(sourced: &Text) -> bool {
    let path = sourced.read();
    let name = path.rsplit('/').next().unwrap_or_default();
    TOOL_FILES.contains(&name) || path.starts_with("/etc/")
}

fn last_path(arguments: &[Text]) -> Option<PathBuf> {
    arguments.last()?.certain().ok().map(PathBuf::from)
}

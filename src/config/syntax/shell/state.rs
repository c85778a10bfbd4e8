//! What is known while a script is followed.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::files::Files;
use super::text::{Doubt, Text};
use super::tree::ShellCommand;
use crate::config::syntax::error::Result;
use crate::config::syntax::limits::{check_script_size, check_value_size};
use crate::config::syntax::place::Place;
use crate::config::syntax::settings::Settings;

/// Success or failure; `None` if only running the script would tell.
pub type ExitStatus = Option<bool>;
pub const SUCCESS: ExitStatus = Some(true);
pub const FAILURE: ExitStatus = Some(false);

/// A command that skips those behind it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Jump {
    Continue,
    Break,
    Return,
}

/// A `source` that could not be followed.
pub struct UnreadSource {
    pub place: Place,
    pub reason: String,
    /// False for a file that only sets up tools, such as a virtual environment's `activate`.
    pub may_configure: bool,
}

/// The file whose commands are being followed.
pub struct CurrentFile {
    /// `$BASH_SOURCE`, as an absolute path.
    pub path: String,
    /// The name in messages.
    pub shown: Arc<str>,
}

/// A variable as it was before `local` hid it.
pub struct Shadowed {
    pub name: String,
    pub items: Option<Rc<[Text]>>,
}

pub struct Shell {
    pub files: Files,
    /// `$0`, as an absolute path.
    pub script: String,
    pub file: CurrentFile,
    pub folder: PathBuf,
    /// Each is an array; a plain variable has one item.
    pub variables: BTreeMap<String, Rc<[Text]>>,
    pub shadowed: Vec<Shadowed>,
    pub functions: BTreeMap<String, Rc<ShellCommand>>,
    /// Those of the current function. The script's own are not known.
    pub arguments: Option<Vec<Text>>,
    /// Why the current branch may not run at all.
    pub branch_doubt: Option<Rc<str>>,
    /// What has been printed inside `$(...)`.
    pub output: Option<Vec<Text>>,
    /// That of the latest `$(...)`.
    pub output_status: ExitStatus,
    /// A jump that has been made and has not landed yet.
    pub pending_jump: Option<Jump>,
    /// Jumps that may have been made, each with the reason for the doubt.
    pub possible_jumps: BTreeMap<Jump, Rc<str>>,
    /// What the latest `return` gave.
    pub returned: ExitStatus,
    /// Whether the current function may have returned a failure by now.
    pub may_have_failed: bool,
    pub loop_depth: usize,
    pub depth: usize,
    pub source_depth: usize,
    /// About the bytes handled so far.
    work: Cell<usize>,
    pub commands: Vec<Vec<Text>>,
    pub unread: Vec<UnreadSource>,
    pub assumed_unset: BTreeSet<String>,
}

impl Shell {
    pub fn new(name: &Arc<str>, preset: &Settings, files: Files) -> Self {
        let path = std::path::absolute(&**name).unwrap_or_else(|_| PathBuf::from(&**name));
        let script = path.to_string_lossy().into_owned();
        let mut variables = BTreeMap::new();
        for (name, setting) in preset.iter() {
            let value = match &setting.value {
                Ok(value) => Text::new(value, &setting.place),
                Err(reason) => Text::unknown(reason, &setting.place),
            };
            variables.insert(name.to_owned(), Rc::from([value]));
        }
        Self {
            files,
            file: CurrentFile {
                path: script.clone(),
                shown: Arc::clone(name),
            },
            script,
            folder: path.parent().unwrap_or(&path).to_owned(),
            variables,
            shadowed: Vec::new(),
            functions: BTreeMap::new(),
            arguments: None,
            branch_doubt: None,
            output: None,
            output_status: SUCCESS,
            pending_jump: None,
            possible_jumps: BTreeMap::new(),
            returned: SUCCESS,
            may_have_failed: false,
            loop_depth: 0,
            depth: 0,
            source_depth: 0,
            work: Cell::new(0),
            commands: Vec::new(),
            unread: Vec::new(),
            assumed_unset: BTreeSet::new(),
        }
    }

    pub fn place(&self, line: u64) -> Place {
        Place::new(&self.file.shown, line)
    }

    /// Why the current command may not run at all.
    pub fn doubt(&self) -> Option<&Rc<str>> {
        self.branch_doubt
            .as_ref()
            .or(self.possible_jumps.values().next())
    }

    /// Counts work that the next [`Shell::spend`] holds against the limit.
    pub fn charge(&self, bytes: usize) {
        self.work.set(self.work.get().saturating_add(bytes));
    }

    pub fn spend(&self, bytes: usize, place: &Place) -> Result<()> {
        self.charge(bytes);
        check_script_size(self.work.get(), place)
    }

    /// Sets a variable, or unsets it if there are no `items`.
    pub fn assign(&mut self, name: &str, mut items: Vec<Text>, place: &Place) -> Result<()> {
        if let Some(reason) = self.doubt() {
            let old = self.variables.get(name).map(|old| Text::join(old, place));
            let new = Text::join(&items, place);
            items = vec![Text::either(&old.unwrap_or_default(), &new, reason, place)];
        }
        let size = items.iter().map(Text::size).sum();
        check_value_size(size, place)?;
        self.spend(size, place)?;
        if items.is_empty() {
            self.variables.remove(name);
        } else {
            self.variables.insert(name.to_owned(), items.into());
        }
        Ok(())
    }

    /// Whether a file that could not be sourced may have set the variables that seem unset.
    pub fn has_missed_variables(&self) -> bool {
        self.unread.iter().any(|unread| unread.may_configure)
    }

    /// The text in a clean environment. What that takes to be unset is remembered, to be told.
    pub fn assume(&mut self, text: &Text) -> Option<String> {
        for doubt in text.doubts() {
            if let Doubt::Unset(name) = doubt {
                self.assumed_unset.insert(name.to_string());
            }
        }
        text.assumed()
    }
}

pub fn both(one: ExitStatus, other: ExitStatus) -> ExitStatus {
    if one == FAILURE || other == FAILURE {
        FAILURE
    } else {
        one.and(other)
    }
}

pub fn either(one: ExitStatus, other: ExitStatus) -> ExitStatus {
    if one == SUCCESS || other == SUCCESS {
        SUCCESS
    } else {
        one.and(other)
    }
}

pub fn not(status: ExitStatus) -> ExitStatus {
    status.map(|succeeded| !succeeded)
}

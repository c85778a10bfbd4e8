//! What a format consists of, and what it is given.

use std::mem;
use std::sync::Arc;

use logging_parsers::console::Framework;

use super::command::{self, Convention, JobCommand};
use crate::catalog::Catalog;
use crate::config::advice::PARTLY_READ;
use crate::config::file::Config;
use crate::config::habits::Habits;
use crate::config::key::Fact;
use crate::config::ledger::{Notation, PROGRAM};
use crate::config::names::KnownNames;
use crate::config::reader::{Found, Reader};
use crate::config::syntax::shell::{Files, Script};
use crate::config::syntax::{self, Place, Settings, interpolation};
use crate::config::unread::UnreadFile;
use crate::finding::Finding;

/// A command is searched for no more of a document's sections than these.
const MAX_SECTIONS: usize = 1024;

/// One framework's way to write its settings.
pub struct Format {
    /// The name in reports.
    pub name: &'static str,
    /// The name for people.
    pub title: &'static str,
    /// Whose logs print these settings.
    pub printed_by: Option<Framework>,
    /// The files in `rcp/sim/settings/` that know the settings which `read` does not take.
    pub lists: &'static [&'static str],
    /// Picks the format's settings out of a file.
    pub find: fn(&Source<'_>) -> Search,
    /// Turns them into values.
    pub read: fn(&mut Reader<'_>, &Source<'_>),
}

/// `None` if the file is of another format.
pub type Search = Result<Option<Selection>, syntax::Error>;

/// The settings that a format has found in a file.
pub struct Selection {
    pub settings: Settings,
    pub notation: Notation,
    /// What casts doubt on them.
    pub findings: Vec<Finding>,
    pub is_named_after_system: bool,
    /// Whether they are those of the document before, with overrides laid over them.
    pub extends_earlier: bool,
    /// A file that may hold further settings.
    pub unread: Option<UnreadFile>,
}

/// A file that is being read.
pub struct Source<'a> {
    pub file: &'a Arc<str>,
    pub content: Content<'a>,
    /// The variables of the scripts that were read before.
    pub environment: &'a Settings,
    /// The latest document that was read before.
    pub earlier: &'a Settings,
    pub knowledge: &'a Knowledge<'a>,
}

#[derive(Clone, Copy)]
pub enum Content<'a> {
    Document(&'a Settings),
    Script(&'a Script),
    Log,
}

/// What is known before any file is read.
pub struct Knowledge<'a> {
    pub catalog: &'a Catalog,
    pub habits: Habits,
    pub names: KnownNames,
    /// The benchmark that the user named.
    pub benchmark: Option<&'a str>,
    pub files: Files,
}

impl Format {
    pub fn config(&self, selection: Selection, source: &Source<'_>) -> Config {
        let mut reader = Reader::new(&selection.settings, source.file, selection.notation);
        reader.findings = selection.findings;
        (self.read)(&mut reader, source);
        if let Some(unread) = selection.unread {
            unread.withdraw_defaults(&mut reader);
        }
        Config {
            ledgers: vec![reader.ledger(self.lists)],
            extends_earlier: selection.extends_earlier,
            values: reader.values,
            findings: reader.findings,
            is_named_after_system: selection.is_named_after_system,
            ..Config::empty(source.file, self.name)
        }
    }
}

impl Selection {
    pub fn new(settings: Settings, notation: Notation) -> Self {
        Self {
            settings,
            notation,
            findings: Vec::new(),
            is_named_after_system: false,
            extends_earlier: false,
            unread: None,
        }
    }
}

impl Source<'_> {
    pub fn script(&self) -> Option<&Script> {
        match self.content {
            Content::Script(script) => Some(script),
            Content::Document(_) | Content::Log => None,
        }
    }

    /// The first file that a script could not source and that may have set its variables.
    pub fn unsourced(&self) -> Option<UnreadFile> {
        let unread = &self.script()?.unread;
        let first = unread.iter().find(|unread| unread.may_configure)?;
        Some(UnreadFile::sourced(&first.place))
    }

    /// The whole file, if it is a document that `recognises` accepts.
    pub fn document_if(&self, recognises: fn(&Settings) -> bool) -> Search {
        match self.content {
            Content::Document(document) if recognises(document) => self.resolved(document),
            _ => Ok(None),
        }
    }

    /// A document with one of the convention's settings, or a command that overrides one.
    pub fn document_or_command(&self, convention: &Convention<'_>) -> Search {
        match self.content {
            Content::Document(document) if document.has_any(convention.telling) => {
                self.resolved(document)
            }
            _ => self.overrides(convention),
        }
    }

    /// The settings of a script's last launch.
    pub fn launch(&self, convention: &Convention<'_>) -> Option<Selection> {
        Some(self.selection_of(self.last_launch(convention)?, convention))
    }

    /// The settings of a script's last launch, laid over the document before it if that is of the
    /// same framework.
    pub fn overrides(&self, convention: &Convention<'_>) -> Search {
        let launch = self
            .last_launch(convention)
            .or_else(|| self.last_override(convention));
        let Some(launch) = launch else {
            return Ok(None);
        };
        let named_config = launch.named_config.clone();
        let mut selection = self.selection_of(launch, convention);
        if self.earlier.has_any(convention.telling) {
            self.lay_over_earlier(&mut selection);
        } else if let Some(place) = named_config {
            selection.unread = Some(UnreadFile::overridden(&place));
        } else {
            let message = format!(
                "what the command does not override is taken to be at the defaults of {}",
                convention.title
            );
            let finding = PARTLY_READ
                .finding(message)
                .at(&**self.file)
                .with_help("if it overrides a file, give that file as an earlier --config");
            selection.findings.push(finding);
        }
        selection.settings = interpolation::resolve(&selection.settings, self.environment)?;
        Ok(Some(selection))
    }

    /// A document that builds on another, which it names at `place`.
    pub fn extension(
        &self,
        document: &Settings,
        place: &Place,
        convention: &Convention<'_>,
    ) -> Search {
        let mut selection = Selection::new(document.clone(), Notation::Keys);
        if self.earlier.has_any(convention.telling) {
            self.lay_over_earlier(&mut selection);
        } else {
            selection.unread = Some(UnreadFile::overridden(place));
        }
        selection.settings = interpolation::resolve(&selection.settings, self.environment)?;
        Ok(Some(selection))
    }

    fn lay_over_earlier(&self, selection: &mut Selection) {
        let own = mem::replace(&mut selection.settings, self.earlier.clone());
        selection.settings.overlay(own);
        selection.notation = Notation::Keys;
        selection.extends_earlier = true;
    }

    fn last_launch(&self, convention: &Convention<'_>) -> Option<JobCommand> {
        command::last_launch(self.script()?, convention, &Place::new(self.file, 1))
    }

    /// A program that is given none of the telling settings, but others of the document before.
    fn last_override(&self, convention: &Convention<'_>) -> Option<JobCommand> {
        if !self.earlier.has_any(convention.telling) {
            return None;
        }
        let names = self.earlier.iter().map(|(name, _)| name);
        let mut sections: Vec<&str> = names.filter_map(|name| name.split('.').next()).collect();
        sections.dedup();
        sections.truncate(MAX_SECTIONS);
        let launch = self.last_launch(&Convention {
            telling: &sections,
            ..*convention
        })?;
        if launch.settings.has(PROGRAM) {
            Some(launch)
        } else {
            None
        }
    }

    fn selection_of(&self, launch: JobCommand, convention: &Convention<'_>) -> Selection {
        let mut selection = Selection::new(launch.settings, convention.notation);
        selection.findings = launch.findings;
        if launch.hides_flags {
            selection.unread = self.unsourced();
        }
        selection
    }

    /// Records that the file names its model, by the listed name if it has another.
    pub fn name_model(&self, reader: &mut Reader<'_>, name: &Found<String>) {
        let listed = self
            .knowledge
            .names
            .model(&name.value)
            .unwrap_or(&name.value);
        reader.set(Fact::ModelName, listed.to_owned(), name);
    }

    /// Selects `settings`, with their references to each other resolved.
    pub fn resolved(&self, settings: &Settings) -> Search {
        let settings = interpolation::resolve(settings, self.environment)?;
        Ok(Some(Selection::new(settings, Notation::Keys)))
    }
}

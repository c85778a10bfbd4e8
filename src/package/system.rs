//! The system description, `systems/SYSTEM.json`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use serde_json::{Map, Value};

use crate::catalog::json::Malformed;
use crate::{files, text};

/// In a larger folder, looking for a like name for each missing file would take quadratic time.
const MAX_NEIGHBOURS: usize = 100;

pub struct SystemFile {
    pub path: PathBuf,
    pub contents: SystemContents,
}

pub enum SystemContents {
    /// With the names of the descriptions beside it, unless there are very many.
    Missing {
        neighbours: Vec<String>,
    },
    /// With the cause.
    Unreadable(String),
    Malformed(Malformed),
    Described(Arc<Description>),
}

/// All fields of a description.
pub struct Description {
    pub fields: Map<String, Value>,
    /// The file is UTF-8 without a byte order mark.
    pub is_plain_text: bool,
    source: String,
}

impl SystemFile {
    pub fn load(path: PathBuf) -> Self {
        let contents = read(&path);
        Self { path, contents }
    }

    pub fn description(&self) -> Option<&Description> {
        self.shared_description().map(Arc::as_ref)
    }

    /// For whoever keeps it longer than the file.
    pub fn shared_description(&self) -> Option<&Arc<Description>> {
        match &self.contents {
            SystemContents::Described(description) => Some(description),
            _ => None,
        }
    }
}

impl Description {
    /// A field as a message shows it: a string without its quotes, anything else as JSON.
    pub fn text(&self, field: &str) -> Option<String> {
        let written = match self.fields.get(field)? {
            Value::String(written) => written.clone(),
            other => other.to_string(),
        };
        Some(text::clipped(&written).into_owned())
    }

    /// A field that counts something.
    pub fn count(&self, field: &str) -> Option<u64> {
        integer(self.fields.get(field)?)?.try_into().ok()
    }

    /// In the whole system. `None` if it has none.
    pub fn accelerator_count(&self) -> Option<u64> {
        let nodes = self.count("number_of_nodes")?;
        let count = nodes.checked_mul(self.count("accelerators_per_node")?)?;
        if count > 0 { Some(count) } else { None }
    }

    /// A field in full, as text. One that is missing or null is empty.
    pub fn written(&self, field: &str) -> String {
        match self.fields.get(field) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(written)) => written.clone(),
            Some(other) => other.to_string(),
        }
    }

    pub fn line_of(&self, field: &str) -> Option<u64> {
        let offset = self.source.find(&format!("\"{field}\""))?;
        Some(text::line_and_column(&self.source, offset).0)
    }
}

/// A field as Python's `int` converts it, which is how the official summarizer reads counts.
pub fn integer(value: &Value) -> Option<i64> {
    match value {
        Value::Bool(is_true) => Some(i64::from(*is_true)),
        Value::Number(number) => Some(number.as_f64()? as i64),
        Value::String(digits) if digits.trim().split('_').all(|group| !group.is_empty()) => {
            digits.trim().replace('_', "").parse().ok()
        }
        _ => None,
    }
}

fn read(path: &Path) -> SystemContents {
    match files::read_undecoded(path).and_then(|bytes| parse(&bytes)) {
        Ok(contents) => contents,
        Err(error) if error.kind() == io::ErrorKind::NotFound => SystemContents::Missing {
            neighbours: neighbours(files::folder_of(path)),
        },
        Err(error) => SystemContents::Unreadable(error.to_string()),
    }
}

fn parse(bytes: &[u8]) -> io::Result<SystemContents> {
    let source = files::decode_text(bytes)?;
    let is_plain_text = str::from_utf8(bytes).is_ok_and(|text| !text.starts_with('\u{feff}'));
    Ok(match serde_json::from_str(&source) {
        Ok(fields) => SystemContents::Described(Arc::new(Description {
            fields,
            is_plain_text,
            source,
        })),
        Err(error) => SystemContents::Malformed(Malformed::syntax(&source, &error)),
    })
}

fn neighbours(folder: &Path) -> Vec<String> {
    let has_many = fs::read_dir(folder).is_ok_and(|mut names| names.nth(MAX_NEIGHBOURS).is_some());
    if has_many {
        return Vec::new();
    }
    description_names(folder)
}

fn description_names(folder: &Path) -> Vec<String> {
    let mut names = files::names_in(folder);
    names.retain(|name| name.ends_with(".json") && !name.starts_with('.'));
    names
}

/// The descriptions in a `systems/` folder, by name.
pub fn descriptions_in(folder: &Path) -> Vec<PathBuf> {
    description_names(folder)
        .iter()
        .map(|name| folder.join(name))
        .collect()
}

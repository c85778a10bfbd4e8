//! Models, accelerators and workloads by name: ours, under the user's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::{Spanned, Table};

use super::architecture::Architecture;
use super::costs::Costs;
use super::framework::Framework;
use super::hardware::{Accelerator, Family};
use super::model::Model;
use super::workload::{PrecisionRounds, Workload};
use crate::catalog::Source;
use crate::files::{self, Version1};
use crate::text;

const FILES: [&str; 6] = [
    "sim/models.toml",
    "sim/architectures.toml",
    "sim/accelerators.toml",
    "sim/costs.toml",
    "sim/frameworks.toml",
    "sim/workloads.toml",
];

/// Why the specifications cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] files::Error),
    #[error(
        "{0} in the data folder would not be read; the simulator's files are {files} and \
         sim/profile.toml",
        files = FILES.join(", ")
    )]
    StrayFile(String),
    #[error("{file}:{line}: {kind} {name}: {cause}")]
    Entry {
        file: String,
        line: u64,
        kind: &'static str,
        name: String,
        cause: EntryFault,
    },
}

/// What is wrong with one entry.
type EntryFault = Box<dyn std::error::Error + Send + Sync>;

/// No entry has the name that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("there is no {kind} `{name}`{hint}")]
pub struct UnknownName {
    pub kind: &'static str,
    name: String,
    /// The closest name, as the end of a sentence.
    hint: String,
}

type Tables = BTreeMap<Spanned<String>, Table>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SpecsFile {
    #[serde(rename = "version")]
    _version: Version1,
    models: Tables,
    architectures: Tables,
    families: Tables,
    accelerators: Tables,
    costs: Tables,
    frameworks: Tables,
    workloads: Tables,
    precisions: Tables,
}

/// The text of a file, and what messages call it.
#[derive(Clone, Copy)]
struct SpecsText<'a> {
    name: &'a str,
    text: &'a str,
}

/// Entries of one kind, by their names in lower case.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Named<T> {
    pub entries: BTreeMap<String, T>,
    /// Each entry as it was written, for those that start from it.
    #[serde(skip)]
    tables: BTreeMap<String, Table>,
    #[serde(skip)]
    kind: &'static str,
}

impl<T: DeserializeOwned> Named<T> {
    fn new(kind: &'static str) -> Self {
        Self {
            entries: BTreeMap::new(),
            tables: BTreeMap::new(),
            kind,
        }
    }

    /// The entry with its proper name.
    pub fn get(&self, name: &str) -> Result<(&String, &T), UnknownName> {
        let name = name.to_lowercase();
        self.entries
            .get_key_value(&name)
            .ok_or_else(|| UnknownName {
                kind: self.kind,
                name: text::clipped(&name).into_owned(),
                hint: text::did_you_mean(&name, self.entries.keys().map(String::as_str)),
            })
    }

    /// Adds a file's entries in the order in which they are written.
    fn add_all(
        &mut self,
        tables: Tables,
        document: SpecsText,
        check: impl Fn(&T) -> Result<(), EntryFault>,
    ) -> Result<(), Error> {
        let mut tables: Vec<_> = tables.into_iter().collect();
        tables.sort_by_key(|(heading, _)| heading.span().start);
        for (heading, changes) in tables {
            let name = heading.get_ref().to_lowercase();
            if let Err(cause) = self.add(&name, changes, document.name, &check) {
                let (line, _) = text::line_and_column(document.text, heading.span().start);
                return Err(Error::Entry {
                    file: document.name.to_owned(),
                    line,
                    kind: self.kind,
                    name,
                    cause,
                });
            }
        }
        Ok(())
    }

    /// An entry starts from its `base`, or else from an earlier entry of its name.
    fn add(
        &mut self,
        name: &str,
        mut changes: Table,
        file: &str,
        check: impl Fn(&T) -> Result<(), EntryFault>,
    ) -> Result<(), EntryFault> {
        let base = match changes.remove("base") {
            Some(toml::Value::String(base)) => self.get(&base)?.0.as_str(),
            Some(_) => return Err("`base` must be a name in quotes".into()),
            None => name,
        };
        let mut table = self.tables.get(base).cloned().unwrap_or_default();
        if let Some(source) = table.get_mut("source") {
            *source = format!("{file}, over {base}").into();
        }
        table.extend(changes);
        let entry = T::deserialize(table.clone())
            .map_err(|error| error.to_string().trim_end().replace('\n', " "))?;
        check(&entry)?;
        self.entries.insert(name.to_owned(), entry);
        self.tables.insert(name.to_owned(), table);
        Ok(())
    }

    fn require(&self, name: Option<&str>) -> Result<(), EntryFault> {
        if let Some(name) = name {
            self.get(name)?;
        }
        Ok(())
    }
}

/// Everything that the simulator knows by name.
#[derive(Serialize)]
pub struct Specs {
    pub models: Named<Model>,
    pub accelerators: Named<Accelerator>,
    pub families: Named<Family>,
    pub frameworks: Named<Framework>,
    pub costs: Named<Costs>,
    #[serde(skip)]
    pub architectures: Named<Architecture>,
    #[serde(skip)]
    pub workloads: Named<Workload>,
    #[serde(skip)]
    pub precisions: Named<PrecisionRounds>,
}

impl Specs {
    /// The files of `source`, and over them the files at `users`.
    pub fn load(source: &Source, users: &[PathBuf]) -> Result<Self, Error> {
        if let Some(path) = source.overlay_paths().find(|path| is_stray(path)) {
            return Err(Error::StrayFile(path.to_owned()));
        }
        let mut specs = Self {
            models: Named::new("model"),
            accelerators: Named::new("accelerator"),
            families: Named::new("family"),
            costs: Named::new("costs"),
            frameworks: Named::new("framework"),
            architectures: Named::new("architecture"),
            workloads: Named::new("workload"),
            precisions: Named::new("precision"),
        };
        for file in FILES.iter().flat_map(|path| source.layers(path)) {
            specs.add(&file.name, &file.text)?;
        }
        for path in users {
            specs.add(&text::path(path), &files::read_text(path)?)?;
        }
        Ok(specs)
    }

    fn add(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let file: SpecsFile = files::parse_toml(text, name)?;
        let document = SpecsText { name, text };
        self.models.add_all(file.models, document, |model| {
            model.clone().complete()?;
            Ok(())
        })?;
        self.architectures
            .add_all(file.architectures, document, |entry| Ok(entry.validate()?))?;
        self.families.add_all(file.families, document, |_| Ok(()))?;
        self.accelerators
            .add_all(file.accelerators, document, |accelerator| {
                self.families.require(accelerator.family.as_deref())?;
                Ok(accelerator.validate()?)
            })?;
        self.frameworks
            .add_all(file.frameworks, document, |_| Ok(()))?;
        self.costs
            .add_all(file.costs, document, |costs| Ok(costs.validate()?))?;
        self.precisions
            .add_all(file.precisions, document, |_| Ok(()))?;
        self.workloads
            .add_all(file.workloads, document, |workload| {
                self.models.require(workload.model.as_deref())?;
                self.costs
                    .require(workload.costs.as_ref().map(|costs| costs.name.as_str()))
            })
    }
}

/// Whether a data folder's file lies among the simulator's, which would never read it.
fn is_stray(path: &str) -> bool {
    path.starts_with("sim/") && Source::built_in(path).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    fn with(text: &str) -> Result<Specs, Error> {
        let mut specs = Specs::load(&Catalog::load(None).unwrap().source, &[])?;
        specs.add("ours.toml", text)?;
        Ok(specs)
    }

    fn refusal(text: &str) -> String {
        with(text).err().unwrap().to_string()
    }

    #[test]
    fn an_entry_starts_from_its_base_and_says_so() {
        let specs = with("[accelerators.Slow]\nbase = 'h100-sxm'\nmemory_mib = 1000").unwrap();
        let (name, slow) = specs.accelerators.get("SLOW").unwrap();
        assert_eq!(name, "slow");
        assert_eq!((slow.bf16_tflops, slow.memory_mib), (989.0, 1000.0));
        assert_eq!(slow.source, "ours.toml, over h100-sxm");
    }

    #[test]
    fn a_faulty_entry_is_named_with_its_line() {
        assert_eq!(
            refusal("\n[accelerators.b200]\nmemory_mib = 0"),
            "ours.toml:2: accelerator b200: `memory_mib` is 0, expected a number from 0.001 to 1e9"
        );
        let unknown = refusal("[workloads.ours]\nmodel = 'llama31-8c'");
        assert!(unknown.starts_with("ours.toml:1: workload ours: there is no model `llama31-8c`"));
        assert!(refusal("[models.ours]\nbase = 1").ends_with("must be a name in quotes"));
    }

    #[test]
    fn an_accelerator_has_only_the_formats_of_its_hardware() {
        let specs = with("").unwrap();
        for (name, formats) in [
            ("a100-sxm", "fp16 bf16 int8"),
            ("h100-sxm", "fp16 bf16 fp8 int8"),
            ("b200", "fp16 bf16 fp8 mxfp8 fp4 int8"),
            ("gb300", "fp16 bf16 fp8 mxfp8 fp4"),
            ("mi300x", "fp16 bf16 fp8 int8"),
            ("mi355x", "fp16 bf16 fp8 mxfp8 fp4 int8"),
            ("tpu-v5e", "bf16 int8"),
            ("tpu7x", "bf16 fp8"),
        ] {
            let found = specs.accelerators.entries[name].precisions();
            let found: Vec<String> = found.map(|format| format.to_string()).collect();
            assert_eq!(found.join(" "), formats, "{name}");
        }
    }
}

//! One name for each accelerator, however a system description or a log spells it.

use serde::Deserialize;

use crate::catalog::Source;
use crate::files::{self, Version1};

const FILE: &str = "accelerator_names.toml";

/// The contents of `accelerator_names.toml`, which explains the fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AcceleratorNames {
    #[serde(rename = "version")]
    _version: Version1,
    none: Vec<String>,
    vague: Vec<String>,
    accelerators: Vec<Spellings>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Spellings {
    name: String,
    spellings: Vec<Spelling>,
}

/// The phrases that a text must all hold, each with its words run together.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
struct Spelling(Vec<String>);

impl From<String> for Spelling {
    fn from(written: String) -> Self {
        Self(
            written
                .split('+')
                .map(|part| words(part).concat())
                .collect(),
        )
    }
}

impl AcceleratorNames {
    /// The built-in names, behind those of the user's data folder.
    pub fn load(source: &Source) -> Result<Self, files::Error> {
        let mut names = Self::default();
        for file in source.layers(FILE) {
            let layer: Self = files::parse_toml(&file.text, &file.name)?;
            names.none.extend(layer.none);
            names.vague.extend(layer.vague);
            names.accelerators.splice(0..0, layer.accelerators);
        }
        Ok(names)
    }

    /// The name of the accelerator that `text` mentions, if it is a known one.
    pub fn known(&self, text: &str) -> Option<&str> {
        let text = words(text);
        let entry = self.accelerators.iter().find(|entry| entry.fits(&text))?;
        Some(&entry.name)
    }

    /// The name for a system's `accelerator_model_name`, or `None` if it has no accelerators.
    /// An unknown model is named by its own words, such as `acme-x1`.
    pub fn of_system(&self, model: &str, system_name: &str) -> Option<String> {
        if is_among(model, &self.none) {
            return None;
        }
        let known = if is_among(model, &self.vague) {
            self.known(system_name)
        } else {
            self.known(model)
        };
        Some(known.map_or_else(|| words(model).join("-"), str::to_owned))
    }
}

impl Spellings {
    fn fits(&self, text: &[String]) -> bool {
        let mut spellings = self.spellings.iter();
        spellings.any(|spelling| spelling.0.iter().all(|phrase| holds(text, phrase)))
            || self.is_named(text)
    }

    fn is_named(&self, text: &[String]) -> bool {
        let own = self.name.chars().filter(|c| c.is_alphanumeric());
        own.flat_map(char::to_lowercase)
            .eq(text.iter().flat_map(|word| word.chars()))
    }
}

fn words(text: &str) -> Vec<String> {
    text.to_lowercase()
        .replace("(r)", " ")
        .replace("(tm)", " ")
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn is_among(text: &str, list: &[String]) -> bool {
    let text = words(text).concat();
    list.iter().any(|item| words(item).concat() == text)
}

/// Whether some consecutive words of `text` spell `phrase`, which has no spaces.
fn holds(text: &[String], phrase: &str) -> bool {
    (0..text.len()).any(|start| starts_with(&text[start..], phrase))
}

fn starts_with(text: &[String], phrase: &str) -> bool {
    let mut rest = phrase;
    for word in text {
        match rest.strip_prefix(word.as_str()) {
            Some("") => return true,
            Some(shorter) => rest = shorter,
            None => return false,
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    fn built_in() -> AcceleratorNames {
        AcceleratorNames::load(&Source::default()).unwrap()
    }

    fn name(model: &str) -> Option<String> {
        built_in().of_system(model, "tpu-v4-128")
    }

    #[test]
    fn spellings_of_one_accelerator_share_its_name() {
        for (spelling, expected) in [
            ("NVIDIA A100 - PCIe - 80 GB", "a100-pcie"),
            ("NVIDIA A100-PCIE-80GB (300W)", "a100-pcie"),
            ("NVIDIA A100-SXM4-40GB(400W)", "a100-sxm-40gb"),
            ("NVIDIA H100 80GB HBM3", "h100-sxm"),
            ("H100 NVL Tensor Core GPU (PCIe)", "h100-nvl"),
            ("NVIDIA Blackwell GPU (B200-SXM-180GB)", "b200"),
            ("NVIDIA GB200 NVL72", "gb200"),
            ("Intel(R) Gaudi(R) 2 AI Accelerator", "gaudi2"),
            ("Habana Gaudi HL-205", "gaudi"),
            ("TPU-trillium", "tpu-v6e"),
            ("TPU", "tpu-v4"),
        ] {
            assert_eq!(name(spelling).as_deref(), Some(expected), "{spelling}");
        }
    }

    #[test]
    fn part_of_a_word_names_nothing() {
        assert_eq!(name("RTX A4000").as_deref(), Some("rtx-a4000"));
        assert_eq!(built_in().known("A1000"), None);
    }

    #[test]
    fn a_system_without_accelerators_has_no_name() {
        assert_eq!([name("N/A"), name(" ")], [None, None]);
    }

    #[test]
    fn every_name_stands_for_itself() {
        let names = built_in();
        for entry in &names.accelerators {
            assert_eq!(names.known(&entry.name), Some(entry.name.as_str()));
        }
    }
}

//! Primus's experiment file, which names a model and overrides the settings of Megatron-LM,
//! torchtitan or MaxText.

use super::format::{Content, Format, Search, Selection, Source};
use super::{maxtext, megatron, torchtitan};
use crate::config::key::Fact;
use crate::config::ledger::Notation;
use crate::config::reader::Reader;
use crate::config::syntax::{Setting, Settings};
use crate::job::Input;
use crate::job::terms::{Dispatcher, Precision};
use crate::text;

const MAX_SUBSTITUTED_BYTES: usize = 4096;

pub const MEGATRON: Format = Format {
    name: "primus",
    title: "Primus's YAML",
    printed_by: None,
    lists: &["primus", "megatron-lm", "megatron-core"],
    find: |source| find(source, &["megatron", "megatron_bridge"]),
    read: read_megatron,
};

pub const TORCHTITAN: Format = Format {
    lists: &["primus", "torchtitan"],
    find: |source| find(source, &["torchtitan"]),
    read: |reader, source| {
        read_model(reader, source);
        torchtitan::read(reader, source);
    },
    ..MEGATRON
};

pub const MAXTEXT: Format = Format {
    lists: &["primus", "maxtext"],
    find: |source| find(source, &["maxtext"]),
    read: |reader, source| {
        read_model(reader, source);
        maxtext::read(reader, source);
    },
    ..MEGATRON
};

/// The settings of the module that runs one of `frameworks`, with its overrides at the top.
fn find(source: &Source<'_>, frameworks: &[&str]) -> Search {
    let Content::Document(document) = source.content else {
        return Ok(None);
    };
    let module = document.below("modules").find_map(|(name, setting)| {
        let module = name.strip_suffix(".framework")?;
        if frameworks.contains(&setting.text()?.to_lowercase().as_str()) {
            Some(module)
        } else {
            None
        }
    });
    let Some(module) = module else {
        return Ok(None);
    };
    let own = format!("modules.{module}.");
    let mut settings = Settings::default();
    for (name, setting) in document.iter() {
        let name = name.strip_prefix(&own).unwrap_or(name);
        let name = name.strip_prefix("overrides.").unwrap_or(name);
        let value = setting
            .value
            .clone()
            .and_then(|text| substituted(&text, source.environment));
        settings.insert(
            name,
            Setting {
                value,
                place: setting.place.clone(),
            },
        );
    }
    Ok(Some(Selection::new(settings, Notation::Overrides)))
}

/// Replaces each `${NAME}` and `${NAME:default}` by the variable's value.
fn substituted(text: &str, environment: &Settings) -> Result<String, String> {
    let mut done = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        let (reference, behind) = after.split_once('}').ok_or("a `${` is never closed")?;
        let (name, default) = match reference.split_once(':') {
            Some((name, default)) => (name, Some(default)),
            None => (reference, None),
        };
        let value = match (environment.written(name), default) {
            (Some(variable), _) => variable.value.as_deref().map_err(String::clone)?,
            (None, Some(default)) => default,
            (None, None) => return Err(format!("${} is not set", text::clipped(name))),
        };
        if done.len() + value.len() > MAX_SUBSTITUTED_BYTES {
            return Err(format!(
                "it expands to more than {MAX_SUBSTITUTED_BYTES} bytes"
            ));
        }
        done.extend([before, value]);
        rest = behind;
    }
    Ok(done + rest)
}

fn read_model(reader: &mut Reader<'_>, source: &Source<'_>) {
    if let Some(file) = reader.word(Fact::ModelName, &["/model"]) {
        let name = file
            .value
            .rsplit('/')
            .next()
            .unwrap_or_default()
            .trim_end_matches(".yaml");
        source.name_model(reader, &file.meaning(name.to_owned()));
    }
}

/// The defaults are those of `pre_trainer.yaml` and `language_model.yaml`.
fn read_megatron(reader: &mut Reader<'_>, source: &Source<'_>) {
    read_model(reader, source);
    let why = "Primus's";
    reader.default(Input::Precision, Precision::Bf16, why);
    reader.default(Input::SequenceParallel, true, why);
    reader.default(Input::Mbs, 2, why);
    reader.default(Input::Gbs, 16, why);
    reader.default(Input::DistributedOptimizer, true, why);
    if let Some(deepep) = reader.on(Input::Dispatcher, &["use_turbo_deepep"]) {
        reader.set(Input::Dispatcher, Dispatcher::DeepEp, &deepep);
        reader.pass_over("moe_token_dispatcher_type");
    }
    megatron::read(reader, source);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::syntax::Place;

    #[test]
    fn a_variable_beats_its_default() {
        let mut environment = Settings::default();
        environment.insert("TP", Setting::new("4", Place::new(&"f".into(), 1)));
        assert_eq!(
            substituted("${TP:1}x${PP:2}.yaml", &environment).unwrap(),
            "4x2.yaml"
        );
        assert_eq!(
            substituted("${EP}", &environment).unwrap_err(),
            "$EP is not set"
        );
    }
}

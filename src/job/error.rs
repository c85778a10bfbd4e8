//! What can be wrong with the description of a job.

use super::input::Input;
use super::values::{MAX_LAYERS, MAX_SIZE};

/// A job that cannot be as it is described.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No input has this name.
    #[error("there is no input `{name}`{hint}")]
    UnknownInput {
        /// The name as given.
        name: String,
        /// The closest name, as the end of a sentence.
        hint: String,
    },
    /// The text is no value of the input.
    #[error("{input} is `{text}`: {expected}")]
    BadValue {
        /// The input.
        input: Input,
        /// The text as given.
        text: String,
        /// What it should have been.
        expected: String,
    },
    /// A size or a time is 0.
    #[error("{0} must be above 0")]
    Zero(Input),
    /// The model lacks a size.
    #[error("the model needs `{0}`")]
    MissingSize(Input),
    /// No framework would build a model of this shape.
    #[error(transparent)]
    ImpossibleShape(#[from] ShapeFault),
    /// The layout breaks a rule.
    #[error("impossible layout: {rule}{}", nearest_valid(.nearest))]
    ImpossibleLayout {
        /// The first rule that it breaks.
        rule: String,
        /// For each input that can mend it alone, the nearest values that do.
        nearest: Vec<(Input, Vec<u64>)>,
    },
}

/// Why no framework would build a model.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ShapeFault {
    #[error("a model may have at most {MAX_LAYERS} layers")]
    TooManyLayers,
    #[error("no size of a model may exceed {MAX_SIZE}")]
    TooLarge,
    #[error("kv_heads ({kv_heads}) must divide heads ({heads})")]
    KvHeads { kv_heads: u32, heads: u32 },
    #[error("heads ({heads}) must divide hidden ({hidden}), unless `head_dim` is given")]
    Heads { heads: u32, hidden: u32 },
    #[error("top_k ({top_k}) must lie between 1 and experts ({experts})")]
    TopK { top_k: u32, experts: u32 },
}

impl Error {
    /// A broken `rule` of layouts, for which no mending values are known.
    pub(crate) fn layout(rule: impl Into<String>) -> Self {
        Self::ImpossibleLayout {
            rule: rule.into(),
            nearest: Vec::new(),
        }
    }
}

fn nearest_valid(nearest: &[(Input, Vec<u64>)]) -> String {
    if nearest.is_empty() {
        return String::new();
    }
    let mut options = Vec::new();
    for (input, values) in nearest {
        let values: Vec<String> = values.iter().map(u64::to_string).collect();
        options.push(format!("{input} {}", values.join(" or ")));
    }
    format!(". Nearest valid: {}", options.join("; "))
}

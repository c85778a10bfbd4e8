//! Megatron's ways to say which layers go to which stage.

use super::pattern::{self, MAX_SYMBOLS};
use crate::config::advice::WILL_NOT_START;
use crate::config::key::Fact;
use crate::config::reader::{Found, Reader};
use crate::config::value::Value;
use crate::job::Input;

const LAYOUT: &str = "pipeline_model_parallel_layout";
const CHUNK_LAYERS: &str = "num_layers_per_virtual_pipeline_stage";
const FIRST_STAGE: [&str; 2] = [
    "decoder_first_pipeline_num_layers",
    "num_layers_in_first_pipeline_stage",
];
const LAST_STAGE: [&str; 2] = [
    "decoder_last_pipeline_num_layers",
    "num_layers_in_last_pipeline_stage",
];
/// Each makes the embedding or the loss count as a layer.
const COUNTED_ENDS: [&str; 2] = [
    "account_for_embedding_in_pipeline_split",
    "account_for_loss_in_pipeline_split",
];

/// Sets the chunks and the layers of each stage, where the file splits the layers itself.
pub fn read(reader: &mut Reader<'_>) {
    let pp = reader.known(Input::Pp).unwrap_or(1);
    if let Some(layout) = read_layout(reader) {
        apply_layout(reader, &layout, pp);
    } else if pp > 1 {
        match reader.known(Input::Layers) {
            Some(layers) if pp <= MAX_SYMBOLS as u64 => split_layers(reader, layers, pp),
            _ => leave_split_open(reader),
        }
    } else {
        check_single_stage(reader);
    }
    let groups = [
        "microbatch_group_size_per_vp_stage",
        "microbatch_group_size_per_virtual_pipeline_stage",
    ];
    reader.copy_size(Fact::MicroBatchGroup, &groups);
}

/// With one stage, older releases train only the layers that the first or last is given.
fn check_single_stage(reader: &mut Reader<'_>) {
    for names in [FIRST_STAGE, LAST_STAGE] {
        if let Some(stage) = reader.peek_size(&names)
            && let Some(layers) = reader.known(Input::Layers)
            && stage.value != layers
        {
            let message = format!(
                "{} is {}, but the only pipeline stage has all {layers} layers",
                stage.name, stage.value
            );
            let help = "remove it; the estimate is for all the layers";
            reader.advise(stage.finding(WILL_NOT_START, message), help);
        }
    }
}

/// The layers of each chunk. A layout that cannot be read is found with the value `None`.
fn read_layout(reader: &mut Reader<'_>) -> Option<Found<Option<Vec<u64>>>> {
    if let Some(written) = reader.word(Input::LayersPerStage, &[LAYOUT, "pipeline_layout"]) {
        return Some(written.meaning(written_chunks(&written.value)));
    }
    let first = reader.word(Input::LayersPerStage, &[&format!("{LAYOUT}.0.0")])?;
    let mut chunks = Vec::new();
    for index in 0..MAX_SYMBOLS {
        let kinds = reader.list(&format!("{LAYOUT}.{index}"));
        if kinds.is_empty() {
            break;
        }
        chunks.push(kinds.iter().filter(|kind| **kind == "decoder").count() as u64);
    }
    Some(first.meaning(Some(chunks)))
}

/// Reads a layout such as `et*2|ttml`, in which `t` is a layer.
fn written_chunks(layout: &str) -> Option<Vec<u64>> {
    let symbols = pattern::expand(layout)?;
    if symbols.contains(|symbol| !"etml|".contains(symbol)) {
        return None;
    }
    Some(
        symbols
            .split('|')
            .map(|chunk| pattern::count(chunk, 't'))
            .collect(),
    )
}

fn apply_layout(reader: &mut Reader<'_>, layout: &Found<Option<Vec<u64>>>, pp: u64) {
    match &layout.value {
        Some(chunks) if (chunks.len() as u64).is_multiple_of(pp) => {
            reader.set(Input::Vp, chunks.len() as u64 / pp, layout);
            reader.set(Input::LayersPerStage, Value::Split(chunks.clone()), layout);
        }
        _ => {
            let why = format!(
                "{} is no layout for {pp} pipeline ranks of at most {MAX_SYMBOLS} layers",
                layout.name
            );
            reader.unresolved(Input::LayersPerStage, Some(&layout.place), why);
        }
    }
}

fn leave_split_open(reader: &mut Reader<'_>) {
    let splits = [
        (Input::Vp, CHUNK_LAYERS),
        (Input::LayersPerStage, FIRST_STAGE[0]),
        (Input::LayersPerStage, LAST_STAGE[0]),
        (Input::LayersPerStage, FIRST_STAGE[1]),
        (Input::LayersPerStage, LAST_STAGE[1]),
    ];
    for (input, name) in splits {
        if let Some(found) = reader.size(input, &[name]) {
            pattern::needs_layers(reader, input, &found);
        }
    }
}

fn split_layers(reader: &mut Reader<'_>, layers: u64, pp: u64) {
    let counted_ends = COUNTED_ENDS.map(|name| reader.on(Input::LayersPerStage, &[name]));
    let slots = layers + counted_ends.iter().flatten().count() as u64;
    if let Some(each) = reader.size(Input::Vp, &[CHUNK_LAYERS]) {
        let how = format!(
            "{}: {slots} layers / {pp} ranks / {}",
            each.name, each.value
        );
        reader.derive(
            Input::Vp,
            (slots / pp).div_ceil(each.value),
            &each.place,
            how,
        );
    }
    let first = reader.whole(Input::LayersPerStage, &FIRST_STAGE);
    let last = reader.whole(Input::LayersPerStage, &LAST_STAGE);
    match first.as_ref().or(last.as_ref()) {
        Some(source) => {
            let first = first.as_ref().map(|first| first.value);
            let last = last.as_ref().map(|last| last.value);
            let split = split_with_ends(layers, pp, first, last);
            reader.set(Input::LayersPerStage, Value::Split(split), source);
        }
        None => check_even_split(reader, slots, pp),
    }
}

/// The stages between those that are given share the other layers evenly.
fn split_with_ends(layers: u64, pp: u64, first: Option<u64>, last: Option<u64>) -> Vec<u64> {
    let ends: Vec<u64> = first.into_iter().chain(last).collect();
    let others = pp - ends.len() as u64;
    let each = layers.saturating_sub(ends.iter().sum()) / others.max(1);
    first
        .into_iter()
        .chain(vec![each; others as usize])
        .chain(last)
        .collect()
}

/// Megatron Core gives every chunk as many layers, unless it is told another split.
fn check_even_split(reader: &mut Reader<'_>, slots: u64, pp: u64) {
    let chunk_layers = reader.peek_size(&[CHUNK_LAYERS]).map(|each| each.value);
    let multiple = pp.saturating_mul(chunk_layers.or(reader.known(Input::Vp)).unwrap_or(1));
    let splits_itself = reader
        .peek_on(&["standalone_embedding_stage", "deepspeed"])
        .is_some();
    if slots.is_multiple_of(multiple) || splits_itself || reader.tells(Input::LayersPerStage) {
        return;
    }
    if let Some(found) = reader.peek_size(&["pipeline_model_parallel_size"]) {
        let message = format!(
            "{} is {pp}, so the layers ({slots}) must be a multiple of {multiple}",
            found.name
        );
        let help = "give the first or last stage's layers, or a pipeline layout; \
                    the estimate spreads them as evenly as can be";
        reader.advise(found.finding(WILL_NOT_START, message), help);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_middle_stages_share_what_the_ends_leave() {
        assert_eq!(split_with_ends(24, 4, Some(4), Some(2)), [4, 9, 9, 2]);
        assert_eq!(split_with_ends(24, 2, None, Some(10)), [14, 10]);
    }
}

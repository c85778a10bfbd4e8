//! Megatron's ways to say which layers go where, and which have experts.

use crate::sim::config::reader::Reader;
use crate::sim::config::settings::{MAX_DEPTH, whole_number};

/// The longest that a layout or a pattern of layers may become.
const MAX_SYMBOLS: usize = 16_384;
const FIRST_KEYS: [&str; 2] = ["decoder_first_pipeline_num_layers", "num_layers_in_first_pipeline_stage"];
const LAST_KEYS: [&str; 2] = ["decoder_last_pipeline_num_layers", "num_layers_in_last_pipeline_stage"];

/// Writes out `x*n` and `(..)*n`. Pipeline layouts and Python's `[0]*2+[1]*10` share the notation.
fn expand(text: &str) -> Option<String> {
    let (mut symbols, mut open, mut last) = (Vec::new(), Vec::new(), 0);
    let mut rest = text.chars().filter(|c| !c.is_whitespace() && !"\\'\"".contains(*c)).peekable();
    while let Some(next) = rest.next() {
        match next {
            '(' | '[' if open.len() < MAX_DEPTH => open.push(symbols.len()),
            ')' | ']' => last = open.pop()?,
            '*' => {
                let times: usize =
                    std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)).collect::<String>().parse().ok()?;
                let unit = symbols.split_off(last);
                (unit.len().checked_mul(times)? <= MAX_SYMBOLS).then(|| symbols.extend(unit.repeat(times)))?;
            }
            ',' | '+' => {}
            symbol => {
                last = symbols.len();
                symbols.push(symbol);
            }
        }
        (symbols.len() <= MAX_SYMBOLS).then_some(())?;
    }
    open.is_empty().then(|| symbols.into_iter().collect())
}

pub fn dense_layers(reader: &mut Reader<'_>) {
    let listed = reader.list("moe_layer_freq").concat();
    let Some(found) = reader.word("dense_layers", &["moe_layer_freq", "moe_layer_freq.0"]) else { return };
    let dense = match whole_number(&found.value) {
        Some(every @ 1..) if listed.is_empty() => reader.known("layers").map(|layers| layers - layers.div_ceil(every)),
        _ => expand(if listed.is_empty() { &found.value } else { &listed })
            .filter(|pattern| pattern.chars().all(|c| c == '0' || c == '1'))
            .map(|pattern| pattern.matches('0').count() as u64),
    };
    match dense {
        Some(dense) => reader.set("dense_layers", dense, &found),
        None => reader.unresolved(
            "dense_layers",
            Some(&found.place),
            format!("{} is no pattern of layers that we can read", found.key),
        ),
    }
}

/// Sets `vp` and `layers_per_stage` where the file splits the layers itself.
pub fn stages(reader: &mut Reader<'_>) {
    let pp = reader.known("pp").unwrap_or(1);
    if let Some(layout) =
        reader.word("layers_per_stage", &["pipeline_model_parallel_layout", "pipeline_model_parallel_layout.0.0"])
    {
        let chunks: Option<Vec<u64>> = if layout.key.ends_with(".0.0") {
            let listed = (0..MAX_SYMBOLS).map(|index| reader.list(&format!("pipeline_model_parallel_layout.{index}")));
            let decoders = |chunk: Vec<&str>| chunk.iter().filter(|kind| **kind == "decoder").count() as u64;
            Some(listed.take_while(|chunk| !chunk.is_empty()).map(decoders).collect())
        } else {
            let symbols = expand(&layout.value).filter(|symbols| symbols.chars().all(|c| "etml|".contains(c)));
            symbols.map(|symbols| symbols.split('|').map(|chunk| chunk.matches('t').count() as u64).collect())
        };
        match chunks.filter(|chunks| (chunks.len() as u64).is_multiple_of(pp)) {
            Some(chunks) => {
                reader.set("vp", chunks.len() as u64 / pp, &layout);
                reader.set("layers_per_stage", joined(&chunks), &layout);
            }
            None => {
                let reason =
                    format!("{} is no layout for {pp} pipeline ranks of at most {MAX_SYMBOLS} layers", layout.key);
                reader.unresolved("layers_per_stage", Some(&layout.place), reason);
            }
        }
        return;
    }
    let Some(layers) = reader.known("layers").filter(|_| (2..=MAX_SYMBOLS as u64).contains(&pp)) else {
        let splits = [
            ("vp", "num_layers_per_virtual_pipeline_stage"),
            ("layers_per_stage", FIRST_KEYS[0]),
            ("layers_per_stage", LAST_KEYS[0]),
        ];
        for (field, key) in splits.into_iter().filter(|_| pp > 1) {
            if let Some(found) = reader.size(field, &[key]) {
                reader.unresolved(
                    field,
                    Some(&found.place),
                    format!("{} needs the number of layers from the same file", found.key),
                );
            }
        }
        return;
    };
    let mut extra = |key| u64::from(reader.on("layers_per_stage", &[key]).is_some());
    let slots = layers + extra("account_for_embedding_in_pipeline_split") + extra("account_for_loss_in_pipeline_split");
    if let Some(each) = reader.size("vp", &["num_layers_per_virtual_pipeline_stage"]) {
        let from = format!("{}: {slots} layers / {pp} ranks / {}", each.key, each.value);
        reader.set_from("vp", (slots / pp).div_ceil(each.value), &each.place, from);
    }
    let first = reader.number("layers_per_stage", &FIRST_KEYS);
    let last = reader.number("layers_per_stage", &LAST_KEYS);
    let Some(source) = first.as_ref().or(last.as_ref()) else { return };
    let [head, tail] = [&first, &last].map(|end| Vec::from_iter(end.as_ref().map(|found| found.value)));
    let others = pp - (head.len() + tail.len()) as u64;
    let each = layers.saturating_sub(head.iter().chain(&tail).sum()) / others.max(1);
    reader.set("layers_per_stage", joined(&[head, vec![each; others as usize], tail].concat()), source);
}

fn joined(layers: &[u64]) -> String {
    layers.iter().map(u64::to_string).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn repeats_are_written_out_up_to_a_limit() {
        assert_eq!(expand("Et*2|(t,t|)*2mL").unwrap(), "Ett|tt|tt|mL");
        assert_eq!(expand("([0]*2+[1, 0]*2)").unwrap(), "001010");
        assert_eq!(expand("((t*999)*999)*999"), None);
        assert_eq!(expand("t)"), None);
    }
}

//! Megatron's notation for lists of layers, such as `Et*2|tL` and Python's `[0]*2+[1]*10`.

use crate::config::reader::{Found, Reader};
use crate::config::syntax::{MAX_DEPTH, whole_number};
use crate::job::Input;

/// The longest that a list of layers may become.
pub const MAX_SYMBOLS: usize = 16_384;

/// Repeats of repeats write a symbol several times, and `*1` can go on for ever.
const MAX_WRITTEN: usize = MAX_DEPTH * MAX_SYMBOLS;

/// Which layers have a feature.
#[derive(Clone, Copy)]
pub enum LayerPattern {
    Every(u64),
    /// As a list of 0 and 1 says.
    Listed {
        zeros: u64,
        ones: u64,
    },
}

/// A pattern that cannot be read leaves `input` unresolved.
pub fn read(reader: &mut Reader<'_>, input: Input, name: &str) -> Option<Found<LayerPattern>> {
    let items = reader.list(name);
    let found = reader.word(input, &[name, &format!("{name}.0")])?;
    let pattern = match whole_number(&found.value) {
        _ if !items.is_empty() => listed(&items.concat()),
        Some(every @ 1..) => Some(LayerPattern::Every(every)),
        _ => listed(&found.value),
    };
    if pattern.is_none() {
        let why = format!("{} cannot be read as a pattern of layers", found.name);
        reader.unresolved(input, Some(&found.place), why);
    }
    Some(found.meaning(pattern?))
}

/// Leaves `input` unresolved, since the setting means nothing without the number of layers.
pub fn needs_layers<T>(reader: &mut Reader<'_>, input: Input, setting: &Found<T>) {
    let why = format!(
        "{} needs the number of layers from the same file",
        setting.name
    );
    reader.unresolved(input, Some(&setting.place), why);
}

fn listed(text: &str) -> Option<LayerPattern> {
    let symbols = expand(text)?;
    if symbols.contains(|symbol| symbol != '0' && symbol != '1') {
        return None;
    }
    Some(LayerPattern::Listed {
        zeros: count(&symbols, '0'),
        ones: count(&symbols, '1'),
    })
}

pub fn count(symbols: &str, symbol: char) -> u64 {
    symbols.matches(symbol).count() as u64
}

/// Writes out `x*n` and `(..)*n`.
pub fn expand(text: &str) -> Option<String> {
    let mut symbols = Vec::new();
    let mut group_starts = Vec::new();
    // Where the latest symbol or group starts, which is what a `*` repeats.
    let mut unit_start = 0;
    let mut written = 0;
    let mut rest = text
        .chars()
        .filter(|c| !c.is_whitespace() && !"\\'\"".contains(*c))
        .peekable();
    while let Some(next) = rest.next() {
        match next {
            '(' | '[' if group_starts.len() < MAX_DEPTH => group_starts.push(symbols.len()),
            ')' | ']' => unit_start = group_starts.pop()?,
            '*' => {
                let digits = std::iter::from_fn(|| rest.next_if(char::is_ascii_digit));
                let times: usize = digits.collect::<String>().parse().ok()?;
                let unit: Vec<char> = symbols.get(unit_start..)?.to_vec();
                written += unit.len().checked_mul(times.max(1))?.min(MAX_WRITTEN);
                if unit.len() * times > MAX_SYMBOLS || written > MAX_WRITTEN {
                    return None;
                }
                symbols.splice(unit_start.., unit.repeat(times));
            }
            ',' | '+' => {}
            symbol => {
                unit_start = symbols.len();
                symbols.push(symbol);
            }
        }
        if symbols.len() > MAX_SYMBOLS {
            return None;
        }
    }
    if group_starts.is_empty() {
        Some(symbols.into_iter().collect())
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::expand;

    #[test]
    fn repeats_are_written_out_up_to_a_limit() {
        assert_eq!(expand("Et*2|(t,t|)*2mL").unwrap(), "Ett|tt|tt|mL");
        assert_eq!(expand("([0]*2+[1, 0]*2)").unwrap(), "001010");
        assert_eq!(expand("((t*999)*999)*999"), None);
        assert_eq!(expand(&format!("t*9999{}", "*1".repeat(200))), None);
        assert_eq!(expand("t)"), None);
    }

    #[test]
    fn a_group_that_starts_behind_the_end_is_refused() {
        assert_eq!(expand("t(*0)*2"), None);
    }
}

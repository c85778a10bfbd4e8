//! Long lists of names, written short with `{a,b}` and `{0..3}`.

use std::collections::BTreeSet;

use serde::Deserialize;

const MAX_NAMES: usize = 100_000;

/// Why a list of patterns cannot be expanded.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    #[error("`{0}` has a brace that is not closed")]
    Unclosed(String),
    #[error("`{{{0}}}` is not a rising range of whole numbers, such as `{{0..3}}`")]
    BadRange(String),
    #[error("the list has more than the limit of {MAX_NAMES} names")]
    TooMany,
}

/// The choices at each position of a name.
#[derive(Clone, Debug, PartialEq)]
struct NamePattern(Vec<Vec<String>>);

/// Patterns that are checked when read, and expanded only for a log that needs them.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct NameList(Vec<NamePattern>);

impl NameList {
    pub fn expand(&self) -> BTreeSet<String> {
        self.0.iter().flat_map(NamePattern::expand).collect()
    }
}

impl TryFrom<Vec<String>> for NameList {
    type Error = PatternError;

    fn try_from(texts: Vec<String>) -> Result<Self, PatternError> {
        let mut patterns = Vec::new();
        let mut total = 0;
        for text in &texts {
            let pattern = NamePattern::parse(text)?;
            total += pattern.count();
            if total > MAX_NAMES {
                return Err(PatternError::TooMany);
            }
            patterns.push(pattern);
        }
        Ok(Self(patterns))
    }
}

impl NamePattern {
    fn parse(text: &str) -> Result<Self, PatternError> {
        let mut positions = Vec::new();
        let mut count: usize = 1;
        let mut rest = text;
        while let Some((literal, opened)) = rest.split_once('{') {
            let Some((braced, after)) = opened.split_once('}') else {
                return Err(PatternError::Unclosed(text.to_owned()));
            };
            let choices = choices(braced)?;
            count = count.saturating_mul(choices.len());
            if count > MAX_NAMES {
                return Err(PatternError::TooMany);
            }
            positions.push(vec![literal.to_owned()]);
            positions.push(choices);
            rest = after;
        }
        positions.push(vec![rest.to_owned()]);
        Ok(Self(positions))
    }

    fn count(&self) -> usize {
        self.0.iter().map(Vec::len).product()
    }

    fn expand(&self) -> Vec<String> {
        let mut names = vec![String::new()];
        for choices in &self.0 {
            names = names
                .iter()
                .flat_map(|stem| choices.iter().map(move |choice| format!("{stem}{choice}")))
                .collect();
        }
        names
    }
}

/// What stands between two braces: a list with commas, or else a range.
fn choices(braced: &str) -> Result<Vec<String>, PatternError> {
    if braced.contains(',') || !braced.contains("..") {
        return Ok(braced.split(',').map(str::to_owned).collect());
    }
    let Some((first, last)) = rising_range(braced) else {
        return Err(PatternError::BadRange(braced.to_owned()));
    };
    if last - first >= MAX_NAMES {
        return Err(PatternError::TooMany);
    }
    Ok((first..=last).map(|number| number.to_string()).collect())
}

fn rising_range(text: &str) -> Option<(usize, usize)> {
    let (first, last) = text.split_once("..")?;
    let (first, last) = (first.parse().ok()?, last.parse().ok()?);
    if first <= last {
        Some((first, last))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(pattern: &str) -> Result<Vec<String>, PatternError> {
        let names = NameList::try_from(vec![pattern.to_owned()])?;
        Ok(names.expand().into_iter().collect())
    }

    #[test]
    fn lists_and_ranges_multiply() {
        let names = expand("l{1..2}/{w,}x").unwrap();
        assert_eq!(names, ["l1/wx", "l1/x", "l2/wx", "l2/x"]);
    }

    #[test]
    fn a_range_is_whole_up_to_the_limit_and_refused_past_it() {
        assert_eq!(expand("l{0..99999}").unwrap().len(), MAX_NAMES);
        assert_eq!(expand("{70000..70001}").unwrap(), ["70000", "70001"]);
        for pattern in ["{0..100000}", "{0..4000000000}", "{0..99}{0..99}{0..99}"] {
            assert_eq!(expand(pattern), Err(PatternError::TooMany), "{pattern}");
        }
    }

    #[test]
    fn a_range_that_cannot_be_read_never_becomes_one_name_or_none() {
        for range in [
            "3..1",
            "0..",
            "a..c",
            "-1..2",
            "0...3",
            "0..99999999999999999999",
        ] {
            let refusal = PatternError::BadRange(range.to_owned());
            assert_eq!(expand(&format!("l{{{range}}}")), Err(refusal));
        }
        assert_eq!(expand("l{0"), Err(PatternError::Unclosed("l{0".to_owned())));
    }
}

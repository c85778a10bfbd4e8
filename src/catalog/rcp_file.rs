//! RCP files, in MLCommons' format.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::Benchmark;
use crate::text;

/// Keeps pairwise checks of entries quick. The largest published file has 15.
const MAX_ENTRIES: usize = 1000;

/// One reference point.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    pub batch_size: u64,
    /// Where each reference run converged, in the benchmark's unit.
    pub values: Vec<f64>,
    /// All of the entry's JSON, in order.
    pub fields: Map<String, Value>,
    /// The line of the entry's name.
    pub line: u64,
}

#[derive(Clone, Debug)]
pub struct RcpFile {
    /// How messages name the file.
    pub name: String,
    pub built_in: bool,
    /// By ascending batch size.
    pub entries: Vec<Entry>,
}

/// Why a text is not an RCP file.
#[derive(Debug)]
pub struct Malformed {
    pub line: u64,
    pub column: u64,
    pub cause: String,
}

impl Malformed {
    pub fn at(source: &str, offset: usize, cause: String) -> Self {
        let (line, column) = text::line_and_column(source, offset);
        Self { line, column, cause }
    }

    pub fn in_file(self, name: &str) -> anyhow::Error {
        anyhow::anyhow!("{name}:{}:{}: {}", self.line, self.column, self.cause)
    }
}

impl From<serde_json::Error> for Malformed {
    fn from(error: serde_json::Error) -> Self {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        Self {
            line: error.line().max(1) as u64,
            column: error.column().max(1) as u64,
            cause: format!("not valid JSON: {cause}"),
        }
    }
}

/// A member of a JSON object, with the byte ranges of its quoted name and of its value.
pub struct Member {
    pub name: String,
    pub name_span: Range<usize>,
    pub value_span: Range<usize>,
}

/// The members of the object at `span` of `source`, repeated names included.
pub fn members(source: &str, span: Range<usize>) -> serde_json::Result<Vec<Member>> {
    let span_of = |raw: &RawValue| {
        let start = raw.get().as_ptr() as usize - source.as_ptr() as usize;
        start..start + raw.get().len()
    };
    let Pairs(pairs) = serde_json::from_str::<Pairs<&RawValue>>(&source[span])?;
    let member = |(name, value): (&RawValue, &RawValue)| {
        Ok(Member { name: serde_json::from_str(name.get())?, name_span: span_of(name), value_span: span_of(value) })
    };
    pairs.into_iter().map(member).collect()
}

struct Pairs<T>(Vec<(T, T)>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Pairs<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Collect<T> {
            type Value = Pairs<T>;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Pairs<T>, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Pairs)
            }
        }
        deserializer.deserialize_map(Collect(PhantomData))
    }
}

/// Reads the entries of a file, refusing whatever would leave a verdict in doubt.
pub fn parse_entries(source: &str, benchmark: &Benchmark) -> Result<Vec<Entry>, Malformed> {
    let members = members(source, 0..source.len())?;
    if members.len() > MAX_ENTRIES {
        return Err(Malformed::at(source, 0, format!("the file has more than the limit of {MAX_ENTRIES} entries")));
    }
    let mut entries: Vec<Entry> = Vec::new();
    for member in &members {
        let entry = Entry::parse(source, member, benchmark)?;
        if let Some(twin) =
            entries.iter().find(|other| other.name == entry.name || other.batch_size == entry.batch_size)
        {
            let what = if twin.name == entry.name { "name" } else { "batch size" };
            let cause = format!("{} repeats the {what} of the entry on line {}", entry.name, twin.line);
            return Err(Malformed::at(source, member.name_span.start, cause));
        }
        entries.push(entry);
    }
    entries.sort_by_key(|entry| entry.batch_size);
    Ok(entries)
}

impl Entry {
    /// Reads one member of a file.
    pub fn parse(source: &str, member: &Member, benchmark: &Benchmark) -> Result<Self, Malformed> {
        let malformed =
            |cause: String| Malformed::at(source, member.name_span.start, format!("{}: {cause}", member.name));
        let not_an_object = |_| malformed("an entry must be a JSON object of finite numbers and text".to_owned());
        let fields: Map<String, Value> =
            serde_json::from_str(&source[member.value_span.clone()]).map_err(not_an_object)?;
        let mut seen = std::collections::HashSet::new();
        let written = members(source, member.value_span.clone()).map_err(not_an_object)?;
        if let Some(repeated) = written.iter().find(|field| !seen.insert(&field.name)) {
            return Err(Malformed::at(
                source,
                repeated.name_span.start,
                format!("{}: `{}` is given twice", member.name, repeated.name),
            ));
        }
        let line = text::line_and_column(source, member.name_span.start).0;
        Self::from_fields(member.name.clone(), fields, benchmark).map(|entry| Self { line, ..entry }).map_err(malformed)
    }

    pub fn from_fields(name: String, fields: Map<String, Value>, benchmark: &Benchmark) -> Result<Self, String> {
        let positive = |value: &Value| value.as_f64().filter(|number| *number > 0.0 && *number < 1e18);
        let batch_size = fields.get("BS").and_then(positive).filter(|size| size.fract() == 0.0);
        let batch_size = batch_size.ok_or("`BS` must be a positive whole number")? as u64;
        let key = &benchmark.values_key;
        let values: Option<Vec<f64>> =
            fields.get(key).and_then(Value::as_array).and_then(|list| list.iter().map(positive).collect());
        let values = values.ok_or(format!("`{key}` must be a list of positive numbers"))?;
        // The t-test needs two values after the extremes are dropped.
        let needed = 2 * benchmark.dropped_each_end + 2;
        if values.len() < needed {
            return Err(format!(
                "`{key}` has {}; the test needs {needed} and the rules ask for {}",
                text::count(values.len(), "value"),
                2 * benchmark.runs
            ));
        }
        Ok(Self { name, batch_size, values, fields, line: 1 })
    }

    pub fn text_field(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.as_str()
    }
}

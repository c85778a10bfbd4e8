//! The JSON form of any command's result.

use anyhow::Result;
use serde::Serialize;

/// Fields are only ever added within one schema version.
const SCHEMA_VERSION: u32 = 1;

/// The fields of `body`, behind `schema_version`.
pub fn render(body: &impl Serialize) -> Result<String> {
    #[derive(Serialize)]
    struct Versioned<'a, T> {
        schema_version: u32,
        #[serde(flatten)]
        body: &'a T,
    }
    Ok(serde_json::to_string_pretty(&Versioned { schema_version: SCHEMA_VERSION, body })? + "\n")
}

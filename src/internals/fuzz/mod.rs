//! Each parser that we wrote, with the code that uses what it yields. A refusal is fine; a panic is
//! a find.

mod archive;
mod config;
mod data;
mod logs;
mod package;
mod support;

/// Reads any bytes.
pub type Target = fn(&[u8]) -> anyhow::Result<()>;

/// The target of this name. `fuzz/run` has the seeds of each.
pub fn target(name: &str) -> Option<Target> {
    Some(match name {
        "mllog" => logs::mllog,
        "official" => logs::official,
        "console" => logs::console,
        "power" => logs::power,
        "secrets" => logs::secrets,
        "shell" => config::shell,
        "yaml" => config::yaml,
        "json" => config::json,
        "toml" => config::toml,
        "rcps" => data::rcps,
        "rules" => data::rules,
        "profile" => data::profile,
        "measurements" => data::measurements,
        "published" => data::published,
        "package" => package::side_files,
        "archive" => archive::entries_and_bytes,
        _ => return None,
    })
}

//! Training configs, each through its framework's reader. No file is opened.

use anyhow::Result;

use super::support::CATALOG;
use crate::config::{self, Context, Files};
use crate::files;

pub fn shell(bytes: &[u8]) -> Result<()> {
    read(bytes, "config.sh")
}

pub fn yaml(bytes: &[u8]) -> Result<()> {
    read(bytes, "config.yaml")
}

pub fn json(bytes: &[u8]) -> Result<()> {
    read(bytes, "config.json")
}

pub fn toml(bytes: &[u8]) -> Result<()> {
    read(bytes, "config.toml")
}

fn read(bytes: &[u8], name: &str) -> Result<()> {
    let text = files::decode_text(bytes)?;
    let mut context = Context::new(&CATALOG, None, Files::None)?;
    let config = context.read_text(&text, name)?;
    config::merge([&config], &Default::default());
    Ok(())
}

//! `rcp-check completions` and `rcp-check man`, both generated from the flags.

use anyhow::Result;
use clap::CommandFactory;

use super::{Cli, Status, output};

pub fn completions(shell: clap_complete::Shell) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "rcp-check", &mut script);
    output::print(&String::from_utf8(script)?).map(|()| Status::Passed)
}

/// One page, with a section for each command.
pub fn man() -> Result<Status> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut page = Vec::new();
    let man = clap_mangen::Man::new(root.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    let mut page = String::from_utf8(page)?;
    for command in root.get_subcommands().filter(|command| command.get_name() != "check") {
        page += &sections(command)?;
    }
    page += &format!(".SH \"EXIT STATUS\"\n{}\n", super::EXIT_STATUSES);
    output::print(&page).map(|()| Status::Passed)
}

fn sections(command: &clap::Command) -> Result<String> {
    if command.has_subcommands() {
        return command.get_subcommands().map(sections).collect();
    }
    let (man, mut roff) = (clap_mangen::Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut roff)?;
    man.render_description_section(&mut roff)?;
    man.render_options_section(&mut roff)?;
    let name = command.get_bin_name().unwrap_or(command.get_name()).to_uppercase();
    Ok(format!(".SH \"{name}\"\n{}", String::from_utf8(roff)?.replace(".SH ", ".SS ")))
}

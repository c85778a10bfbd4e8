//! Slurm's variables, as the `#SBATCH` lines of a script set them.

use std::sync::Arc;

use crate::config::syntax::{Place, Setting, Settings};

pub fn variables(source: &str, file: &Arc<str>) -> Settings {
    let mut variables = Settings::default();
    for (line, text) in (1..).zip(source.lines()) {
        for pair in option_words(text).windows(2) {
            let (option, value) = (pair[0], pair[1]);
            // The number ends a value such as `gpu:h100:8`.
            let number = value.rsplit(':').next().unwrap_or(value);
            for name in variables_of(option, value) {
                variables.insert(*name, Setting::new(number, Place::new(file, line)));
            }
        }
    }
    variables
}

fn option_words(line: &str) -> Vec<&str> {
    let options = line.strip_prefix("#SBATCH").unwrap_or_default();
    let uncommented = options.split('#').next().unwrap_or_default();
    uncommented
        .split([' ', '\t', '='])
        .flat_map(split_short_option)
        .filter(|word| !word.is_empty())
        .collect()
}

/// A short option may have its value attached, as in `-N4`.
fn split_short_option(word: &str) -> [&str; 2] {
    match word.split_at_checked(2) {
        Some((option @ ("-N" | "-n"), value)) => [option, value],
        _ => [word, ""],
    }
}

fn variables_of(option: &str, value: &str) -> &'static [&'static str] {
    match option {
        "--nodes" | "-N" => &["SLURM_NNODES", "SLURM_JOB_NUM_NODES"],
        "--gpus-per-node" => &["SLURM_GPUS_PER_NODE", "SLURM_GPUS_ON_NODE"],
        "--gres" if value.starts_with("gpu") => &["SLURM_GPUS_ON_NODE"],
        "--ntasks" | "-n" => &["SLURM_NTASKS", "SLURM_NPROCS"],
        "--ntasks-per-node" => &["SLURM_NTASKS_PER_NODE"],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_read_in_either_spelling() {
        let source = "#SBATCH -N 4 --gres=gpu:h100:8 # --nodes 9\n##SBATCH --nodes=2";
        let found = variables(source, &"f".into());
        assert_eq!(found.text("SLURM_NNODES"), Some("4"));
        assert_eq!(found.text("SLURM_GPUS_ON_NODE"), Some("8"));
        let attached = variables("#SBATCH -N4 -n32", &"f".into());
        assert_eq!(attached.text("SLURM_NNODES"), Some("4"));
        assert_eq!(attached.text("SLURM_NTASKS"), Some("32"));
    }
}

//! Finds the command with which a script starts its job, and reads that command's flags.

use crate::config::advice::PARTLY_READ;
use crate::config::ledger::{Notation, PROGRAM};
use crate::config::syntax::shell::{Script, Text, is_separator};
use crate::config::syntax::{Place, Resolved, Setting, Settings};
use crate::finding::Finding;

/// The beginnings of flags that take no value. What follows one is not its value.
const SWITCHES: &[&str] = &[
    "quick_geglu",
    "squared_relu",
    "moe_grouped_gemm",
    "moe_layer_recompute",
    "external_cuda_graph",
    "moe_router_force_load_balancing",
    "moe_pad_expert_input_to_capacity",
    "optimizer_cpu_offload",
    "fine_grained_activation_offloading",
    "fp8_dot_product_attention",
    "accumulate_allreduce_grads_in_fp32",
    "enable_",
    "use_",
    "no_",
    "disable_",
    "untie_",
    "overlap_",
    "account_for_",
    "swiglu",
    "bf16",
    "fp16",
    "sequence_parallel",
    "group_query_attention",
    "multi_latent_attention",
    "recompute_activations",
    "checkpoint_activations",
    "grad_reduce_in_",
    "cross_entropy_loss_fusion",
    "tp_comm_overlap",
];
/// Flags that take several words.
const LISTS: [&str; 5] = [
    "num_experts",
    "offload_modules",
    "spec",
    "recompute_modules",
    "step_batch_size_schedule",
];
/// Flags whose value is a pattern of layers, which blanks and escapes may have split.
const PATTERNS: [&str; 3] = [
    "moe_layer_freq",
    "window_attn_skip_freq",
    "pipeline_model_parallel_layout",
];
/// The flags of torchrun, deepspeed and srun that give the number of accelerators.
const COUNTING: [&str; 8] = [
    "nproc_per_node",
    "num_gpus",
    "gpus_per_node",
    "ntasks_per_node",
    "nnodes",
    "num_nodes",
    "nodes",
    "N",
];
/// The flags of Hydra, Megatron-Bridge and torchtitan that name a config or a recipe.
const CONFIG_FLAGS: [&str; 5] = [
    "config",
    "config_name",
    "config_file",
    "job.config_file",
    "recipe",
];

/// How a framework's command is recognised and read.
pub struct Convention<'a> {
    /// The framework's name in messages.
    pub title: &'static str,
    /// A command with one of these settings starts the job.
    pub telling: &'a [&'a str],
    pub parse: fn(&[Text], &Place) -> Settings,
    pub notation: Notation,
}

impl Convention<'_> {
    /// The settings behind the program, its name, and of the launcher's flags those that count.
    fn settings(&self, tokens: &[Text], start: &Place) -> Settings {
        let Some(position) = program_position(tokens) else {
            return (self.parse)(tokens, start);
        };
        let (launcher, own) = tokens.split_at(position);
        let mut settings = (self.parse)(launcher, start);
        if !settings.has_any(self.telling) {
            let counting = settings.iter().filter(|(name, _)| COUNTING.contains(name));
            settings = counting
                .map(|(name, setting)| (name.to_owned(), setting.clone()))
                .collect();
        }
        settings.overlay((self.parse)(own, start));
        // The folder can tell as much as the file, as in `multimodal/train.py`.
        let path = own[0].read();
        let mut parts = path.rsplit('/');
        let name = match (parts.next().unwrap_or_default(), parts.next()) {
            (name @ ("train.py" | "main.py"), Some(folder)) => format!("{folder}/{name}"),
            (name, _) => name.to_owned(),
        };
        settings.insert(PROGRAM, Setting::new(name, own[0].place(start)));
        settings
    }
}

/// The Python file or module that a command runs.
fn program_position(tokens: &[Text]) -> Option<usize> {
    (0..tokens.len()).find(|&index| {
        let name = tokens[index].read();
        let is_module = index > 0 && tokens[index - 1].read() == "-m";
        (is_module || name.ends_with(".py")) && !is_launcher(&name) && !name.contains('=')
    })
}

fn is_launcher(name: &str) -> bool {
    name.starts_with("torch.distributed") || name.ends_with("launch.py")
}

/// The start of a job.
pub struct JobCommand {
    pub settings: Settings,
    /// What casts doubt on the settings.
    pub findings: Vec<Finding>,
    /// Whether it has a word that cannot be read and may hold further flags.
    pub hides_flags: bool,
    /// Where it names the config that it overrides.
    pub named_config: Option<Place>,
}

/// The script's last launch. `start` is the script's first line.
pub fn last_launch(
    script: &Script,
    convention: &Convention<'_>,
    start: &Place,
) -> Option<JobCommand> {
    let Commands { commands, cut_off } = Commands::of(script, start);
    let mut launches = commands
        .iter()
        .rev()
        .map(|words| (words, convention.settings(&tokens(words), start)))
        .filter(|(_, settings)| settings.has_any(convention.telling));
    let (words, settings) = match launches.next() {
        Some(launch) => launch,
        // A file may only collect flags in variables.
        None => (
            &script.values,
            convention.settings(&tokens(&script.values), start),
        ),
    };
    if !settings.has_any(convention.telling) {
        return None;
    }

    let mut findings = Vec::new();
    let other = launches.find(|(_, earlier)| differ(earlier, &settings));
    if let Some((earlier, _)) = other {
        let message = format!(
            "the script may start {} with other settings at {}; the last launch is read",
            convention.title,
            earlier[0].place(start)
        );
        let finding = PARTLY_READ
            .finding(message)
            .with_help("correct any value with its flag");
        findings.push(words[0].place(start).locate(finding));
    }
    findings.extend(cut_off.map(|place| cut_off_flags(&place)));
    let tokens = tokens(words);
    let hidden = hidden_flags(&tokens, start);
    let hides_flags = hidden.is_some();
    findings.extend(hidden);
    Some(JobCommand {
        settings,
        findings,
        hides_flags,
        named_config: named_config(&tokens).map(|word| word.place(start)),
    })
}

/// The word by which a command names the config that it overrides.
fn named_config(tokens: &[Text]) -> Option<&Text> {
    let program = program_position(tokens).unwrap_or(0);
    let own = &tokens[program..];
    own.iter().find(|token| names_config(token))
}

fn names_config(token: &Text) -> bool {
    let word = token.read();
    if is_flag(token) {
        let flag = word.split('=').next().unwrap_or_default();
        return CONFIG_FLAGS.contains(&flag_name(flag).as_str());
    }
    // MaxText takes the file as its first argument. The defaults of its `base.yml` are known.
    let is_yaml = word.ends_with(".yml") || word.ends_with(".yaml");
    is_yaml && !word.contains('=') && !word.ends_with("base.yml")
}

/// A script's commands. A line of flags continues the command before it, so that a file of bare
/// arguments is one command.
struct Commands {
    commands: Vec<Vec<Text>>,
    /// The first line of flags that a shell would have parted from its command.
    cut_off: Option<Place>,
}

impl Commands {
    fn of(script: &Script, start: &Place) -> Self {
        let mut commands: Vec<Vec<Text>> = Vec::new();
        let mut cut_off = None;
        for words in &script.commands {
            match commands.last_mut() {
                Some(earlier) if is_flag(&words[0]) => {
                    if cut_off.is_none() && !is_flag(&earlier[0]) {
                        cut_off = Some(words[0].place(start));
                    }
                    earlier.extend_from_slice(words);
                }
                _ => commands.push(words.clone()),
            }
        }
        Self { commands, cut_off }
    }
}

fn differ(one: &Settings, other: &Settings) -> bool {
    one.len() != other.len()
        || one.iter().any(|(name, setting)| {
            other
                .written(name)
                .is_none_or(|other| other.value != setting.value)
        })
}

fn cut_off_flags(place: &Place) -> Finding {
    let finding = PARTLY_READ
        .finding("a shell would end the command before this line; its flags are read all the same")
        .with_help("end the line above in a backslash, with no comment between");
    place.locate(finding)
}

/// Tells of the first word that is no flag's value and cannot be read: it may hold further flags.
fn hidden_flags(tokens: &[Text], start: &Place) -> Option<Finding> {
    let first_flag = tokens.iter().position(is_flag)?;
    let hidden = tokens[first_flag..]
        .windows(2)
        .find(|pair| pair[1].read().is_empty() && !awaits_value(&pair[0]))?;
    let Setting { value, place } = hidden[1].setting(start);
    let finding = PARTLY_READ
        .finding(format!(
            "the command may have further flags here: {}",
            value.err()?
        ))
        .with_help("if those set sizes or the precision, give them by flag");
    Some(place.locate(finding))
}

/// A command's words, also those inside a string that another shell is to run.
fn tokens(words: &[Text]) -> Vec<Text> {
    words
        .iter()
        .flat_map(|word| word.split(|c| c.is_whitespace() || c == ';'))
        .flat_map(|word| unquoted(&word))
        .collect()
}

/// A word without its inner quotes. A quoted flag or assignment becomes a word of its own.
fn unquoted(word: &Text) -> Vec<Text> {
    let mut words: Vec<Text> = Vec::new();
    for part in word.split(is_separator) {
        match words.last_mut() {
            Some(last) if !is_flag(&part) && !part.read().contains('=') => last.push(part),
            _ => words.push(part),
        }
    }
    words
}

fn is_flag(token: &Text) -> bool {
    token.read().starts_with("--")
}

/// The name under which a flag's setting is kept.
pub fn flag_name(flag: &str) -> String {
    flag.trim_start_matches('-').replace('-', "_")
}

fn takes_value(name: &str) -> bool {
    !SWITCHES.iter().any(|start| name.starts_with(start))
}

fn awaits_value(token: &Text) -> bool {
    let flag = token.read();
    is_flag(token) && !flag.contains('=') && takes_value(&flag_name(&flag))
}

/// Reads `--name value` and `--name=value`. A flag without a value is true.
pub fn flags(tokens: &[Text], start: &Place) -> Settings {
    let mut settings = Settings::default();
    for (index, token) in tokens.iter().enumerate() {
        let parts = token.split(|c| c == '=');
        let Some((flag, attached)) = parts.split_first() else {
            continue;
        };
        // `-N` is srun's number of nodes.
        if flag.read() == "--" || (!is_flag(flag) && flag.read() != "-N") {
            continue;
        }
        let name = flag_name(&flag.read());
        let following = &tokens[index + 1..];
        let setting = match (attached.first(), following.split_first()) {
            _ if flag.assumed().is_none() => flag.setting(start),
            (Some(value), _) => continued(&name, value.setting(start), following),
            (None, Some((value, rest))) if takes_value(&name) && !is_flag(value) => {
                continued(&name, value.setting(start), rest)
            }
            (None, _) => Setting::new("true", flag.place(start)),
        };
        settings.insert(name, setting);
    }
    settings
}

/// Reads `name=value`, as Hydra and MaxText do. Hydra's `+` before a name adds it, its `~`
/// deletes it, and NeMo's launcher mounts all names under `training`.
pub fn assignments(tokens: &[Text], start: &Place) -> Settings {
    let mut settings = Settings::default();
    for (index, token) in tokens.iter().enumerate() {
        let written = token.read();
        let Some((name, value)) = deletion(&written).or(written.split_once('=')) else {
            continue;
        };
        let name = name.trim_start_matches('+');
        let name = name.strip_prefix("training.").unwrap_or(name);
        // Any other name is a flag, or a variable of the environment.
        if name.starts_with(|c: char| c.is_ascii_lowercase()) {
            let mut setting = token.setting(start);
            if setting.value.is_ok() {
                setting.value = whole_list(value, &tokens[index + 1..]);
            }
            settings.insert(name, setting);
        }
    }
    settings
}

/// The name that `~name` or `~name=value` deletes, with the value that says so.
fn deletion(word: &str) -> Option<(&str, &str)> {
    let name = word.strip_prefix('~')?.split('=').next()?;
    // Otherwise it is a path below a user's home.
    if name.contains('.') && !name.contains('/') {
        Some((name, "null"))
    } else {
        None
    }
}

/// A value with the words behind it, up to the bracket that closes it if it is a list.
fn whole_list(start: &str, following: &[Text]) -> Resolved {
    let mut value = start.to_owned();
    for word in following {
        if !value.starts_with('[') || value.ends_with(']') || word.read().contains('=') {
            break;
        }
        value.push(' ');
        value += &word.certain()?;
    }
    Ok(value)
}

/// Adds to a flag's value the words behind it that belong to it.
fn continued(name: &str, mut setting: Setting, following: &[Text]) -> Setting {
    let words = following.iter().map(Text::read);
    if let Ok(value) = &mut setting.value {
        if LISTS.contains(&name) {
            let items = words.take_while(|word| is_item(word));
            value.extend(items.map(|item| format!(" {item}")));
        } else if PATTERNS.contains(&name) {
            value.extend(words.take_while(|word| is_part_of_pattern(word)));
        }
    }
    setting
}

fn is_item(word: &str) -> bool {
    !word.is_empty() && !word.starts_with('-')
}

fn is_part_of_pattern(word: &str) -> bool {
    word.chars()
        .all(|c| c.is_ascii_digit() || "EtmL|()[]*+,".contains(c))
}

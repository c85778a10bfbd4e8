//! The configuration that NeMo and Megatron-Bridge print. It is read line by line and not by a YAML
//! parser, since every line carries the launcher's label and other ranks write in between.

use super::event::{Found, Framework, Kind};
use super::fields::pattern;

const MAX_DEPTH: usize = 32;
const MAX_NAME_BYTES: usize = 256;
/// An echo whose end was filtered out of the log is over after this many other lines.
const MAX_STRAY_LINES: usize = 200;
/// A label of this length holds a timestamp, whose digits change from line to line.
const STAMPED_LABEL_BYTES: usize = 16;
/// NeMo's logger indents what it prints.
const NEMO_INDENT: usize = 4;

/// The kinds of echo, which their headings tell apart.
#[derive(Clone, Copy, Debug, PartialEq)]
enum EchoStyle {
    NemoExperiment,
    /// What NVIDIA's MLPerf code prints without NeMo's logger, and so without its indent.
    NemoPlain,
    BridgeTask,
    /// The values that differ from Megatron Core's, in sections, which Bridge prints since 0.4.
    BridgeSummary,
}

impl EchoStyle {
    fn framework(self) -> Framework {
        match self {
            Self::NemoExperiment | Self::NemoPlain => Framework::Nemo,
            Self::BridgeTask | Self::BridgeSummary => Framework::MegatronBridge,
        }
    }

    fn is_ended_by(self, text: &str) -> bool {
        let text = text.trim_start();
        match self {
            Self::NemoExperiment | Self::BridgeTask => {
                text.starts_with("[NeMo ") || text.starts_with("-----")
            }
            Self::NemoPlain => text.is_empty() || text.starts_with('['),
            Self::BridgeSummary => text.starts_with("====="),
        }
    }
}

#[derive(Debug, Default)]
pub struct Echo {
    open: Option<OpenEcho>,
}

impl Echo {
    /// `None` if the line is no part of an echo.
    pub fn read(&mut self, line: &str) -> Option<Found> {
        if let Some(opened) = OpenEcho::headed_by(line) {
            let found = opened.style.framework().says([]);
            self.open = Some(opened);
            return Some(found);
        }
        let open = self.open.as_mut()?;
        let text = open.without_label(line);
        let is_end = open.has_entries && text.is_some_and(|text| open.style.is_ended_by(text));
        if is_end || open.stray_lines > MAX_STRAY_LINES {
            self.open = None;
            return None;
        }
        let found = text.and_then(|text| open.read(text));
        match found {
            Some(_) => open.stray_lines = 0,
            None => open.stray_lines += 1,
        }
        found
    }
}

#[derive(Debug)]
struct OpenEcho {
    style: EchoStyle,
    /// What the launcher puts in front of each line of the rank that prints.
    label: String,
    /// The keys above the current line.
    parents: Vec<Parent>,
    has_entries: bool,
    stray_lines: usize,
}

#[derive(Debug)]
struct Parent {
    indent: usize,
    name: String,
    items: u64,
}

/// One line of YAML.
struct YamlLine<'a> {
    /// A list's dashes stand right below its key, so an item counts as one column further in.
    indent: usize,
    /// `None` for an item of a list.
    key: Option<&'a str>,
    value: &'a str,
}

impl<'a> YamlLine<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let content = text.trim_start_matches(' ');
        let indent = text.len() - content.len();
        if let Some(value) = content.trim_end().strip_prefix("- ") {
            return Some(Self {
                indent: indent + 1,
                key: None,
                value,
            });
        }
        let parts = pattern!(r"^([A-Za-z_][A-Za-z0-9_@.]{0,99}):(?: (.*))?$")
            .captures(content.trim_end())?;
        Some(Self {
            indent,
            key: Some(parts.get(1)?.as_str()),
            value: parts.get(2).map_or("", |value| value.as_str()),
        })
    }

    /// A line of Megatron-Bridge's summary: `[section]:`, or `key: value  (Mcore default: 1)`.
    fn parse_summary(text: &'a str) -> Option<Self> {
        let section = pattern!(r"^( *)\[([a-z_]{1,99})\](?: Non-default values.*)?:\s*$");
        if let Some(parts) = section.captures(text) {
            return Some(Self {
                indent: parts[1].len(),
                key: Some(parts.get(2)?.as_str()),
                value: "",
            });
        }
        Self::parse(text.split("(Mcore default:").next()?)
    }

    /// Whether it has no value, or only an anchor.
    fn opens_block(&self) -> bool {
        self.value.is_empty() || pattern!(r"^&[A-Za-z0-9]+$").is_match(self.value)
    }
}

fn is_from_nemos_logger(before_heading: &str) -> bool {
    before_heading.contains("[NeMo ") || before_heading.ends_with(&" ".repeat(NEMO_INDENT))
}

impl OpenEcho {
    fn headed_by(line: &str) -> Option<Self> {
        let heading = pattern!(
            r"\*{3,} Experiment configuration \*{3}",
            r"|-{3,} Task Configuration -{3}",
            r"|Optimized config:\s*$",
            r"|Configuration Summary \(Non-Default Values",
        )
        .find(line)?;
        // The four headings differ in their first character.
        let style = match heading.as_str().as_bytes()[0] {
            b'*' if is_from_nemos_logger(&line[..heading.start()]) => EchoStyle::NemoExperiment,
            b'-' => EchoStyle::BridgeTask,
            b'*' | b'O' => EchoStyle::NemoPlain,
            _ => EchoStyle::BridgeSummary,
        };
        // The logger's own prefix stands on the heading alone.
        let label = pattern!(r"\[NeMo |\[[-0-9 :,]+\]\[[A-Za-z_.]+\]\[INFO|INFO")
            .split(&line[..heading.start()])
            .next()?;
        Some(Self {
            style,
            label: label.trim().to_owned(),
            parents: Vec::new(),
            has_entries: false,
            stray_lines: 0,
        })
    }

    /// `None` if the line is another rank's.
    fn without_label<'a>(&self, line: &'a str) -> Option<&'a str> {
        if self.label.is_empty() {
            return Some(line);
        }
        let (label, rest) = line.trim_start().split_at_checked(self.label.len())?;
        let is_stamped = label.len() >= STAMPED_LABEL_BYTES;
        for (found, expected) in label.bytes().zip(self.label.bytes()) {
            let are_digits = found.is_ascii_digit() && expected.is_ascii_digit();
            if found != expected && !(is_stamped && are_digits) {
                return None;
            }
        }
        Some(rest)
    }

    fn read(&mut self, text: &str) -> Option<Found> {
        let entry = match self.style {
            EchoStyle::BridgeSummary => YamlLine::parse_summary(text)?,
            _ => YamlLine::parse(text)?,
        };
        if self.style == EchoStyle::NemoExperiment && entry.indent < NEMO_INDENT {
            return None;
        }
        self.has_entries = true;
        let name = self.enter(&entry)?;
        let framework = self.style.framework();
        if entry.opens_block() {
            return Some(framework.says([]));
        }
        let value = entry.value.trim_matches(['\'', '"']);
        Some(framework.says([Kind::setting(&name, value)]))
    }

    /// Places the entry below its parents, and gives its full name.
    fn enter(&mut self, entry: &YamlLine<'_>) -> Option<String> {
        self.parents.retain(|parent| parent.indent < entry.indent);
        let name = match (self.parents.last_mut(), entry.key) {
            (Some(parent), Some(key)) => format!("{}.{key}", parent.name),
            (Some(list), None) => {
                list.items += 1;
                format!("{}.{}", list.name, list.items - 1)
            }
            (None, key) => key?.to_owned(),
        };
        // The further keys of a list item belong to it, not to the list's owner.
        let is_parent = entry.opens_block() || entry.key.is_none();
        if is_parent && self.parents.len() < MAX_DEPTH && name.len() < MAX_NAME_BYTES {
            self.parents.push(Parent {
                indent: entry.indent,
                name: name.clone(),
                items: 0,
            });
        }
        Some(name)
    }
}

//! Turns words into text.

use super::patterns::{self, MAX_PATTERN_BYTES};
use super::state::Shell;
use super::text::{Doubt, Text, is_separator};
use super::tree::{PartKind, Variable, Word, WordPart, name_length, plain};
use super::variables::is_empty_array;
use crate::config::syntax::error::Result;
use crate::config::syntax::limits::{check_depth, check_value_size};
use crate::config::syntax::place::Place;
use crate::config::syntax::settings::Resolved;

/// About the bytes that one word takes in memory.
const WORD_COST: usize = 256;

/// The arguments of a command, as its words are expanded.
#[derive(Default)]
struct SplitFields {
    done: Vec<Text>,
    /// Whether the next text continues the last field.
    is_open: bool,
}

impl SplitFields {
    /// Only the first of the texts can continue a field.
    fn add(&mut self, texts: Vec<Text>) {
        for (index, text) in texts.into_iter().enumerate() {
            match self.done.last_mut() {
                Some(field) if self.is_open && index == 0 => field.push(text),
                _ => self.done.push(text),
            }
            self.is_open = true;
        }
    }

    /// Adds an expansion without quotes, which blanks split.
    fn add_split(&mut self, text: &Text) {
        let read = text.read();
        if read.starts_with(char::is_whitespace) {
            self.is_open = false;
        }
        self.add(text.split(char::is_whitespace));
        if read.ends_with(char::is_whitespace) {
            self.is_open = false;
        }
    }
}

impl Shell {
    /// A word as one text, as on the right of an assignment.
    pub fn text(&mut self, word: &Word) -> Result<Text> {
        let mut text = Text::default();
        let mut size = 0;
        for part in word {
            let place = self.place(part.line);
            let expanded = Text::join(&self.part(part)?, &place);
            size += expanded.size();
            check_value_size(size, &place)?;
            text.push(expanded);
        }
        Ok(text)
    }

    /// Words as the arguments that they become.
    pub fn fields(&mut self, words: &[Word]) -> Result<Vec<Text>> {
        let mut fields = SplitFields::default();
        for word in words {
            fields.is_open = false;
            for part in word {
                let place = self.place(part.line);
                let texts = self.part(part)?;
                // Each word will be a text of its own, also one that another shell is to split.
                let words = texts
                    .iter()
                    .map(|text| text.read().split(is_separator).count());
                self.spend(words.sum::<usize>() * WORD_COST, &place)?;
                if part.is_quoted || matches!(part.kind, PartKind::Literal(_)) {
                    fields.add(texts);
                } else {
                    fields.add_split(&Text::join(&texts, &place));
                }
            }
        }
        Ok(fields.done)
    }

    /// Several texts only for an array.
    fn part(&mut self, part: &WordPart) -> Result<Vec<Text>> {
        let place = &self.place(part.line);
        self.depth += 1;
        check_depth(self.depth, place)?;
        let texts = match &part.kind {
            PartKind::Literal(text) => vec![Text::new(text, place)],
            PartKind::Variable(variable) => self.variable(variable, place)?,
            PartKind::Output(commands) => vec![self.output_of(commands, place)?],
            PartKind::Arithmetic(expression) => {
                let expression = self.text(expression)?;
                vec![self.number_text(&expression, place)]
            }
        };
        self.depth -= 1;
        self.spend(texts.iter().map(Text::size).sum(), place)?;
        Ok(texts)
    }

    fn variable(&mut self, variable: &Variable, place: &Place) -> Result<Vec<Text>> {
        let Variable {
            name,
            operator,
            operand,
            ..
        } = variable;
        let mut found = self.look_up(variable, place)?;
        if found.is_none() && name_length(name) > 0 && self.has_missed_variables() {
            let reason = format!("${name} may be set in the file that could not be sourced");
            found = Some(vec![Text::unknown(&reason, place)]);
        }
        let is_missing = match &found {
            Some(items) => counts_as_missing(&Text::join(items, place), operator),
            None => true,
        };
        let items = found.unwrap_or_else(|| vec![self.unset_variable(name, place)]);
        let is_decided = items.iter().all(|item| item.assumed().is_some());
        match *operator {
            ":-" | "-" if is_missing => Ok(vec![self.text(operand)?]),
            ":=" | "=" if is_missing => {
                let default = vec![self.text(operand)?];
                self.assign(name, default.clone(), place)?;
                Ok(default)
            }
            ":+" | "+" if is_missing => Ok(vec![Text::default()]),
            ":+" | "+" if is_decided => Ok(vec![self.text(operand)?]),
            "" | ":-" | "-" | ":=" | "=" | ":+" | "+" | ":?" | "?" if !variable.is_length => {
                Ok(items)
            }
            _ => {
                let operand = self.text(operand)?;
                Ok(vec![match self.edited(variable, &items, &operand, place) {
                    Ok(text) => Text::new(&text, place),
                    Err(reason) => Text::unknown(&reason, place),
                }])
            }
        }
    }

    fn unset_variable(&self, name: &str, place: &Place) -> Text {
        if name.parse::<usize>().is_ok() && self.arguments.is_none() {
            Text::unknown(&format!("${name} is an argument of the script"), place)
        } else {
            Text::doubtful(Doubt::Unset(name.into()), place)
        }
    }

    /// A variable's length, or its value trimmed, replaced or recased.
    fn edited(
        &self,
        variable: &Variable,
        items: &[Text],
        operand: &Text,
        place: &Place,
    ) -> Resolved {
        let Variable { name, operator, .. } = variable;
        let text = Text::join(items, place).certain()?;
        if variable.is_length {
            let length = if is_empty_array(items) {
                0
            } else if variable.index.is_some() {
                items.len()
            } else {
                text.chars().count()
            };
            return Ok(length.to_string());
        }
        self.charge(text.len().min(MAX_PATTERN_BYTES).pow(2));
        patterns::edit(&text, operator, &operand.certain()?)
            .ok_or_else(|| format!("`{operator}` in ${{{name}}} is not followed"))
    }

    /// The items that a variable and its index select; `None` if there are none.
    fn look_up(&mut self, variable: &Variable, place: &Place) -> Result<Option<Vec<Text>>> {
        if variable.name == "@" || variable.name == "*" {
            return Ok(Some(self.arguments.clone().unwrap_or_default()));
        }
        let items = self.items(&variable.name, place);
        self.spend(items.iter().flatten().map(Text::size).sum(), place)?;
        let index = match &variable.index {
            Some(index) if matches!(plain(index), Some("@" | "*")) => return Ok(items),
            Some(index) => {
                let index = self.text(index)?;
                self.number(&index)
            }
            None => Ok(0),
        };
        Ok(match index {
            Ok(index) => item_at(&items.unwrap_or_default(), index).map(|item| vec![item.clone()]),
            Err(reason) => Some(vec![Text::unknown(&reason, place)]),
        })
    }

    fn items(&self, name: &str, place: &Place) -> Option<Vec<Text>> {
        if name_length(name) > 0 && name != "BASH_SOURCE" && name != "PWD" {
            return self.variables.get(name).map(|items| items.to_vec());
        }
        let item = match (name, &self.arguments) {
            ("0", _) => Text::new(&self.script, place),
            ("BASH_SOURCE", _) => Text::new(&self.file.path, place),
            ("PWD", _) => Text::new(&self.folder.to_string_lossy(), place),
            ("#", Some(arguments)) => Text::new(&arguments.len().to_string(), place),
            (_, arguments) => match name.parse::<usize>() {
                Ok(position) => arguments.as_ref()?.get(position.checked_sub(1)?)?.clone(),
                Err(_) => Text::unknown(&format!("${name} is known only at run time"), place),
            },
        };
        Some(vec![item])
    }
}

/// An operator with a colon takes an empty value for a missing one.
fn counts_as_missing(value: &Text, operator: &str) -> bool {
    let is_empty = value.assumed().is_some_and(|text| text.is_empty());
    is_empty && (operator.starts_with(':') || value.certain().is_err())
}

/// A negative index counts from the end. An item that is not known may stand for several.
fn item_at(items: &[Text], index: i64) -> Option<&Text> {
    let start = if index < 0 { items.len() as i64 } else { 0 };
    let position = usize::try_from(start + index).ok()?;
    items
        .get(position)
        .or_else(|| items.iter().find(|item| item.assumed().is_none()))
}

//! The commands that set, hide and unset variables.

use std::mem;

use super::state::{Shadowed, Shell};
use super::text::Text;
use super::tree::{Assigned, DECLARERS, ShellAssignment, name_length};
use crate::config::syntax::error::Result;
use crate::config::syntax::place::Place;

const BY_INDEX: &str = "the items of an array are assigned by index, which is not followed";

impl Shell {
    pub fn assign_all(&mut self, assignments: &[ShellAssignment], place: &Place) -> Result<()> {
        for assignment in assignments {
            let items = self.assigned_items(assignment, place)?;
            self.assign(&assignment.name, items, place)?;
        }
        Ok(())
    }

    pub fn declare(
        &mut self,
        assignments: &[ShellAssignment],
        arguments: &[Text],
        place: &Place,
    ) -> Result<()> {
        // `export "NAME=value"`
        for argument in arguments {
            if let [name, value] = &argument.split(|c| c == '=')[..] {
                self.assign(&name.read(), vec![value.clone()], place)?;
            }
        }
        self.assign_all(assignments, place)
    }

    pub fn declare_local(
        &mut self,
        assignments: &[ShellAssignment],
        arguments: &[Text],
        place: &Place,
    ) -> Result<()> {
        for assignment in assignments {
            self.shadow(&assignment.name);
        }
        for name in names_among(arguments) {
            self.shadow(&name);
            self.variables.remove(&name);
        }
        self.declare(assignments, arguments, place)
    }

    pub fn unset(&mut self, names: &[Text], place: &Place) -> Result<()> {
        for name in names {
            self.assign(&name.read(), Vec::new(), place)?;
        }
        Ok(())
    }

    /// Follows a command with the `assignments` that stand before it. They end with the command,
    /// and so do its local variables.
    pub fn with_variables<T>(
        &mut self,
        assignments: &[ShellAssignment],
        place: &Place,
        follow: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = mem::take(&mut self.shadowed);
        self.declare_local(assignments, &[], place)?;
        let result = follow(self)?;
        let shadowed = mem::replace(&mut self.shadowed, outer);
        for Shadowed { name, items } in shadowed.into_iter().rev() {
            match items {
                Some(items) => self.variables.insert(name, items),
                None => self.variables.remove(&name),
            };
        }
        Ok(result)
    }

    /// Makes unknown the variables that a command sets in a way that is not followed.
    pub fn doubt_assigned(
        &mut self,
        program: &str,
        arguments: &[Text],
        place: &Place,
    ) -> Result<()> {
        let (array, behind) = program.split_at(name_length(program));
        if is_indexed_item(behind) && !array.is_empty() {
            return self.assign(array, vec![Text::unknown(BY_INDEX, place)], place);
        }
        let names = match (program, arguments) {
            ("read" | "mapfile" | "readarray", _) => names_among(arguments),
            ("printf", [option, name, ..]) if option.read() == "-v" => vec![name.read()],
            ("eval", _) => evaluated_names(&Text::join(arguments, place).read()),
            _ => Vec::new(),
        };
        for name in names {
            let reason = format!("${name} is set by `{program}`, which is not followed");
            self.assign(&name, vec![Text::unknown(&reason, place)], place)?;
        }
        Ok(())
    }

    fn shadow(&mut self, name: &str) {
        self.shadowed.push(Shadowed {
            name: name.to_owned(),
            items: self.variables.get(name).cloned(),
        });
    }

    fn assigned_items(&mut self, assignment: &ShellAssignment, place: &Place) -> Result<Vec<Text>> {
        let mut items = match self.variables.get(&assignment.name) {
            Some(old) if assignment.appends && !is_empty_array(old) => old.to_vec(),
            _ => Vec::new(),
        };
        match &assignment.value {
            Assigned::Array(words) => {
                let added = self.fields(words)?;
                if added.iter().any(|item| is_indexed_item(&item.read())) {
                    return Ok(vec![Text::unknown(BY_INDEX, place)]);
                }
                items.extend(added);
            }
            Assigned::Word(word) => {
                let added = self.text(word)?;
                match items.first_mut() {
                    Some(first) => first.push(added),
                    None => items.push(added),
                }
            }
        }
        if items.is_empty() {
            items.push(Text::default());
        }
        Ok(items)
    }
}

/// An empty array is kept as one item without any text, since no items would unset it.
pub fn is_empty_array(items: &[Text]) -> bool {
    items == [Text::default()]
}

/// Whether `text` reads `[index]=value`.
fn is_indexed_item(text: &str) -> bool {
    text.starts_with('[') && text.contains("]=")
}

/// The arguments that are names of variables.
fn names_among(arguments: &[Text]) -> Vec<String> {
    let words = arguments.iter().map(Text::read);
    words
        .filter(|word| !word.is_empty() && name_length(word) == word.len())
        .collect()
}

/// The variables that `eval` sets, if its `command` does nothing else.
fn evaluated_names(command: &str) -> Vec<String> {
    let mut names = Vec::new();
    for word in command.split_whitespace() {
        match word.split_once('=') {
            Some((name, _)) => names.push(name.to_owned()),
            None if DECLARERS.contains(&word) => {}
            None => return Vec::new(),
        }
    }
    names
}

//! Text that remembers where each piece of it was written, and which pieces reading cannot tell.

use std::rc::Rc;

use crate::config::syntax::place::Place;
use crate::config::syntax::settings::{Resolved, Setting};

#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    /// A variable that the script never sets. Conditions take it as empty.
    Unset(Rc<str>),
    /// Why the piece may be other than it reads.
    Unknown(Rc<str>),
}

#[derive(Clone, Debug, PartialEq)]
struct Piece {
    text: Rc<str>,
    place: Place,
    doubt: Option<Doubt>,
}

impl Piece {
    fn new(text: &str, place: &Place) -> Self {
        Self {
            text: text.into(),
            place: place.clone(),
            doubt: None,
        }
    }

    fn says_something(&self) -> bool {
        !self.text.is_empty() || self.doubt.is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(Vec<Piece>);

/// What parts the words of a command that is itself text, as behind `sh -c`.
pub fn is_separator(character: char) -> bool {
    character.is_whitespace() || ";\"'\\".contains(character)
}

impl Text {
    pub fn new(text: &str, place: &Place) -> Self {
        Self(vec![Piece::new(text, place)])
    }

    pub fn doubtful(doubt: Doubt, place: &Place) -> Self {
        Self(vec![Piece {
            doubt: Some(doubt),
            ..Piece::new("", place)
        }])
    }

    pub fn unknown(reason: &str, place: &Place) -> Self {
        Self::doubtful(Doubt::Unknown(reason.into()), place)
    }

    /// The texts with a blank between them.
    pub fn join(texts: &[Self], place: &Place) -> Self {
        let pieces: Vec<&[Piece]> = texts.iter().map(|text| &text.0[..]).collect();
        Self(pieces.join(&Piece::new(" ", place)))
    }

    pub fn push(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// What it reads, whatever the doubts.
    pub fn read(&self) -> String {
        self.0.iter().map(|piece| &*piece.text).collect()
    }

    /// About the bytes that it takes in memory.
    pub fn size(&self) -> usize {
        self.0
            .iter()
            .map(|piece| piece.text.len() + size_of::<Piece>())
            .sum()
    }

    pub fn doubts(&self) -> impl Iterator<Item = &Doubt> {
        self.0.iter().filter_map(|piece| piece.doubt.as_ref())
    }

    /// The text, or the first doubt about it.
    pub fn certain(&self) -> Resolved {
        match self.doubts().next() {
            Some(Doubt::Unset(name)) => Err(format!("${name} is not set in the script")),
            Some(Doubt::Unknown(reason)) => Err(reason.to_string()),
            None => Ok(self.read()),
        }
    }

    /// The text in a clean environment, unless only running the script would tell it.
    pub fn assumed(&self) -> Option<String> {
        if self
            .doubts()
            .any(|doubt| matches!(doubt, Doubt::Unknown(_)))
        {
            return None;
        }
        Some(self.read())
    }

    /// Where its last piece was written, which is the line to edit.
    pub fn place(&self, fallback: &Place) -> Place {
        let last = self.0.iter().rfind(|piece| piece.says_something());
        last.map_or(fallback, |piece| &piece.place).clone()
    }

    pub fn setting(&self, fallback: &Place) -> Setting {
        Setting {
            value: self.certain(),
            place: self.place(fallback),
        }
    }

    /// The parts between the characters that `separates` picks.
    pub fn split(&self, separates: impl Fn(char) -> bool) -> Vec<Self> {
        let mut fields = Vec::new();
        let mut field = Vec::new();
        for piece in &self.0 {
            let is_only_doubt = piece.text.is_empty() && piece.doubt.is_some();
            for (index, text) in piece.text.split(&separates).enumerate() {
                if index > 0 && !field.is_empty() {
                    fields.push(Self(std::mem::take(&mut field)));
                }
                if !text.is_empty() || is_only_doubt {
                    field.push(Piece {
                        text: text.into(),
                        ..piece.clone()
                    });
                }
            }
        }
        if !field.is_empty() {
            fields.push(Self(field));
        }
        fields
    }

    pub fn in_doubt(mut self, reason: &Rc<str>) -> Self {
        for piece in &mut self.0 {
            piece.doubt = Some(Doubt::Unknown(Rc::clone(reason)));
        }
        self
    }

    /// One of two texts. What they share at both ends stays certain, so that a flag which is
    /// appended under an unknown condition does not spoil the flags before it.
    pub fn either(old: &Self, new: &Self, reason: &Rc<str>, place: &Place) -> Self {
        if old.certain().is_ok() && old.certain() == new.certain() {
            return old.clone();
        }
        let old = old.telling_pieces();
        let new = new.telling_pieces();
        let head = shared_length(old.iter(), new.iter());
        let tail = shared_length(old[head..].iter().rev(), new[head..].iter().rev());

        let mut differing = old[head..old.len() - tail].to_vec();
        if !differing.is_empty() {
            differing.push(Piece::new(" ", place));
        }
        differing.extend_from_slice(&new[head..new.len() - tail]);
        let differing = Self(differing).in_doubt(reason);
        Self([&new[..head], &differing.0, &new[new.len() - tail..]].concat())
    }

    fn telling_pieces(&self) -> Vec<Piece> {
        self.0
            .iter()
            .filter(|piece| piece.says_something())
            .cloned()
            .collect()
    }
}

fn shared_length<'a>(
    one: impl Iterator<Item = &'a Piece>,
    other: impl Iterator<Item = &'a Piece>,
) -> usize {
    one.zip(other)
        .take_while(|(one, other)| one == other)
        .count()
}

//! Arithmetic on a script's variables.

use std::cell::Cell;

use super::arithmetic::{self, Number};
use super::state::{ExitStatus, SUCCESS, Shell};
use super::text::Text;
use super::tree::name_length;
use crate::config::syntax::error::Result;
use crate::config::syntax::place::Place;

/// How many variables one expression may look up, also through each other.
const MAX_LOOKUPS: u32 = 64;

/// What arithmetic makes of a variable that the script does not set.
#[derive(Clone, Copy, PartialEq)]
pub enum Unset {
    /// As the shell does. Conditions are decided so.
    IsZero,
    /// A size that rests on such a variable is not known.
    IsUnknown,
}

impl Shell {
    /// `(( ))` and `let`, which may assign.
    pub fn arithmetic(&mut self, expression: &Text, place: &Place) -> Result<ExitStatus> {
        let written = expression.read();
        let written = written.trim();
        let (name, rest) = match written.split_at_checked(2) {
            Some((step @ ("++" | "--"), name)) => (name, step),
            _ => written.split_at(name_length(written)),
        };
        let Some(assigned) = assigned_expression(name, rest.trim_start()) else {
            return Ok(self.is_nonzero(expression));
        };
        let value = match expression.certain() {
            Ok(_) => self.number_text(&Text::new(&assigned, place), place),
            Err(reason) => Text::unknown(&reason, place),
        };
        self.assign(name, vec![value], place)?;
        Ok(SUCCESS)
    }

    fn is_nonzero(&mut self, expression: &Text) -> ExitStatus {
        let expression = self.assume(expression)?;
        Some(self.calculate(&expression, Unset::IsZero).ok()? != 0)
    }

    /// What `$((expression))` becomes.
    pub fn number_text(&self, expression: &Text, place: &Place) -> Text {
        match self.number(expression) {
            Ok(number) => Text::new(&number.to_string(), place),
            Err(reason) => Text::unknown(&reason, place),
        }
    }

    pub fn number(&self, expression: &Text) -> Number {
        self.calculate(&expression.certain()?, Unset::IsUnknown)
    }

    pub fn calculate(&self, expression: &str, unset: Unset) -> Number {
        self.evaluate(expression, unset, &Cell::new(0))
    }

    fn evaluate(&self, expression: &str, unset: Unset, lookups: &Cell<u32>) -> Number {
        self.charge(expression.len());
        if expression.trim().is_empty() {
            return Ok(0);
        }
        arithmetic::evaluate(expression, &|name| self.number_in(name, unset, lookups))
    }

    fn number_in(&self, name: &str, unset: Unset, lookups: &Cell<u32>) -> Number {
        lookups.set(lookups.get() + 1);
        if lookups.get() > MAX_LOOKUPS {
            return Err(format!(
                "${name} refers to itself, or the arithmetic looks up over {MAX_LOOKUPS} variables"
            ));
        }
        match self.variables.get(name).and_then(|items| items.first()) {
            Some(value) => self.evaluate(&value.certain()?, unset, lookups),
            None if unset == Unset::IsZero => Ok(0),
            None => Err(format!("${name} is not set in the script")),
        }
    }
}

/// What `name` is set to by the `rest` of an expression, such as `++` or `+= 2`.
fn assigned_expression(name: &str, rest: &str) -> Option<String> {
    if rest == "++" || rest == "--" {
        return Some(format!("{name} {} 1", &rest[..1]));
    }
    let (operator, value) = rest.split_once('=')?;
    match operator {
        _ if value.starts_with('=') => None,
        "" => Some(value.to_owned()),
        "+" | "-" | "*" | "/" | "%" => Some(format!("{name} {operator} ({value})")),
        _ => None,
    }
}

//! `test`, `[` and `[[`.

use regex::RegexBuilder;

use super::numbers::Unset;
use super::patterns::{self, MAX_PATTERN_BYTES};
use super::state::{ExitStatus, FAILURE, SUCCESS, Shell, both, either, not};
use super::text::Text;

const COMPARISONS: [&str; 12] = [
    "=", "==", "!=", "=~", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge",
];
const MAX_REGEX_BYTES: usize = 1 << 16;

/// `[` takes its operands as they are, and `[[` takes them for patterns and arithmetic.
#[derive(Clone, Copy, PartialEq)]
pub enum Brackets {
    Single,
    Double,
}

/// The answers so far inside one pair of parentheses.
struct Parentheses {
    /// Of the alternatives before the last `||`.
    earlier: ExitStatus,
    /// Of the terms since then.
    current: ExitStatus,
    negates_next: bool,
}

impl Parentheses {
    const EMPTY: Self = Self {
        earlier: FAILURE,
        current: SUCCESS,
        negates_next: false,
    };

    fn add(&mut self, term: ExitStatus) {
        let term = if self.negates_next { not(term) } else { term };
        self.current = both(self.current, term);
        self.negates_next = false;
    }

    fn answer(&self) -> ExitStatus {
        either(self.earlier, self.current)
    }
}

impl Shell {
    pub fn test(&mut self, words: &[Text], brackets: Brackets) -> ExitStatus {
        let mut outer = Vec::new();
        let mut group = Parentheses::EMPTY;
        let mut rest = words;
        while let [first, others @ ..] = rest {
            rest = others;
            if let [operator, right, behind @ ..] = others
                && COMPARISONS.contains(&operator.read().as_str())
            {
                group.add(self.compare(first, &operator.read(), right, brackets));
                rest = behind;
                continue;
            }
            match (first.read().as_str(), others) {
                ("!", _) => group.negates_next = !group.negates_next,
                ("&&" | "-a", _) => {}
                ("||" | "-o", _) => {
                    group = Parentheses {
                        earlier: group.answer(),
                        ..Parentheses::EMPTY
                    }
                }
                ("(", _) => outer.push(std::mem::replace(&mut group, Parentheses::EMPTY)),
                (")", _) => {
                    let inner = group.answer();
                    group = outer.pop()?;
                    group.add(inner);
                }
                (operator, [operand, behind @ ..]) if is_unary(operator) => {
                    group.add(self.examine(operator, operand));
                    rest = behind;
                }
                // An empty variable without quotes has left a comparison short of an operand.
                (operator, _) if COMPARISONS.contains(&operator) && words.len() > 1 => {
                    return FAILURE;
                }
                _ => group.add(self.examine("-n", first)),
            }
        }
        group.answer()
    }

    pub fn matches(&self, text: &str, pattern: &str) -> ExitStatus {
        self.charge(text.len() * pattern.len().min(MAX_PATTERN_BYTES));
        Some(patterns::compile(pattern)?.matches(text))
    }

    fn examine(&mut self, operator: &str, operand: &Text) -> ExitStatus {
        match operator {
            "-n" => Some(!self.assume(operand)?.is_empty()),
            "-z" => Some(self.assume(operand)?.is_empty()),
            "-v" => Some(self.variables.contains_key(&operand.certain().ok()?)),
            "-f" | "-e" | "-r" => {
                let path = self.folder.join(operand.certain().ok()?);
                // A file that is missing here may be there on the cluster.
                if self.files.exists(&path) {
                    SUCCESS
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    fn compare(
        &mut self,
        left: &Text,
        operator: &str,
        right: &Text,
        brackets: Brackets,
    ) -> ExitStatus {
        let left = self.assume(left)?;
        let right = self.assume(right)?;
        match operator {
            "<" => Some(left < right),
            ">" => Some(left > right),
            "=" | "==" if brackets == Brackets::Single => Some(left == right),
            "!=" if brackets == Brackets::Single => Some(left != right),
            "=" | "==" => self.matches(&left, &right),
            "!=" => not(self.matches(&left, &right)),
            "=~" => {
                self.charge(MAX_REGEX_BYTES);
                let pattern = RegexBuilder::new(&right)
                    .size_limit(MAX_REGEX_BYTES)
                    .build();
                Some(pattern.ok()?.is_match(&left))
            }
            _ if brackets == Brackets::Single => {
                match (left.trim().parse(), right.trim().parse()) {
                    (Ok(left), Ok(right)) => compare_numbers(left, operator, right),
                    _ => FAILURE,
                }
            }
            _ => {
                let left = self.calculate(&left, Unset::IsZero).ok()?;
                let right = self.calculate(&right, Unset::IsZero).ok()?;
                compare_numbers(left, operator, right)
            }
        }
    }
}

fn compare_numbers(left: i64, operator: &str, right: i64) -> ExitStatus {
    match operator {
        "-eq" => Some(left == right),
        "-ne" => Some(left != right),
        "-lt" => Some(left < right),
        "-le" => Some(left <= right),
        "-gt" => Some(left > right),
        "-ge" => Some(left >= right),
        _ => None,
    }
}

fn is_unary(operator: &str) -> bool {
    operator.len() == 2 && operator.starts_with('-')
}

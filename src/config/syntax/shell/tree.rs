//! The part of Bash's grammar that launch scripts use.

use std::rc::Rc;

/// The commands whose arguments are assignments.
pub const DECLARERS: [&str; 5] = ["export", "declare", "local", "readonly", "typeset"];

pub type Word = Vec<WordPart>;

#[derive(Debug)]
pub struct WordPart {
    pub kind: PartKind,
    pub is_quoted: bool,
    pub line: u64,
}

#[derive(Debug)]
pub enum PartKind {
    /// At most one line of text.
    Literal(String),
    Variable(Variable),
    /// `$(...)` or backquotes.
    Output(Vec<ShellCommand>),
    Arithmetic(Word),
}

/// `${#name[index]:-operand}`, where all but the name may be missing.
#[derive(Debug, Default)]
pub struct Variable {
    pub is_length: bool,
    pub name: String,
    pub index: Option<Word>,
    pub operator: &'static str,
    pub operand: Word,
}

#[derive(Debug)]
pub struct ShellAssignment {
    pub name: String,
    pub appends: bool,
    pub value: Assigned,
}

#[derive(Debug)]
pub enum Assigned {
    Word(Word),
    Array(Vec<Word>),
}

#[derive(Debug)]
pub struct ShellCommand {
    pub kind: CommandKind,
    pub line: u64,
}

#[derive(Debug)]
pub enum CommandKind {
    /// The assignments are those before the first word, or those behind `export` and its like.
    Simple {
        assignments: Vec<ShellAssignment>,
        words: Vec<Word>,
    },
    Pipeline(Vec<ShellCommand>),
    Chain(Vec<ListLink>),
    Not(Box<ShellCommand>),
    Group(Vec<ShellCommand>),
    Subshell(Vec<ShellCommand>),
    If(Vec<Branch>),
    Case {
        subject: Word,
        arms: Vec<Arm>,
    },
    Loop(Loop),
    Function {
        name: String,
        body: Rc<ShellCommand>,
    },
    /// `[[ ... ]]`.
    Test(Vec<Word>),
    /// `(( ... ))`.
    Arithmetic(Word),
}

/// A command in a chain of `&&` and `||`.
#[derive(Debug)]
pub struct ListLink {
    /// Whether it follows `&&`.
    pub needs_success: bool,
    pub command: ShellCommand,
}

/// A part of an `if`. An `else` has no condition.
#[derive(Debug)]
pub struct Branch {
    pub condition: Vec<ShellCommand>,
    pub body: Vec<ShellCommand>,
}

/// A part of a `case`.
#[derive(Debug)]
pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: Vec<ShellCommand>,
    pub end: ArmEnd,
}

/// What follows an arm that has run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArmEnd {
    /// `;;`
    Stop,
    /// `;&`
    RunNext,
    /// `;;&`
    TestNext,
}

/// Only `for variable in words` has a variable and words.
#[derive(Debug, Default)]
pub struct Loop {
    pub variable: String,
    pub words: Vec<Word>,
    pub body: Vec<ShellCommand>,
}

impl WordPart {
    pub fn literal(&self) -> Option<&str> {
        match &self.kind {
            PartKind::Literal(text) => Some(text),
            _ => None,
        }
    }
}

/// The word's text, if it is written without quotes or expansions.
pub fn plain(word: &Word) -> Option<&str> {
    match &word[..] {
        [part] if !part.is_quoted => part.literal(),
        _ => None,
    }
}

/// The length of the variable name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        0
    } else {
        token_length(text)
    }
}

/// The length of the name or number that `text` starts with.
pub fn token_length(text: &str) -> usize {
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .unwrap_or(text.len())
}

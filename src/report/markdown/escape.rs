//! Keeps a user's text from becoming markup, a link or a mention on GitHub.

use crate::finding::section::Section;
use crate::text::printable;

/// GitHub finds links and mentions after it has read the backslashes, so only this breaks them.
const ZERO_WIDTH_SPACE: &str = "&#8203;";

pub fn escape(text: &str) -> String {
    let text = printable(text);
    let mut out = String::new();
    for (offset, c) in text.char_indices() {
        let before = &text[..offset];
        let after = &text[offset + c.len_utf8()..];
        match c {
            '_' if is_inside_word(before, after) => out.push(c),
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => out.extend(['\\', c]),
            _ => out.push(c),
        }
        if starts_link(c, before, after) {
            out += ZERO_WIDTH_SPACE;
        }
    }
    out
}

fn is_inside_word(before: &str, after: &str) -> bool {
    before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)
}

/// Whether `c` is what makes `@name`, `http://`, `#12` or `www.` a link.
fn starts_link(c: char, before: &str, after: &str) -> bool {
    match c {
        '@' => true,
        ':' => after.starts_with('/'),
        '#' => after.starts_with(|next: char| next.is_ascii_digit()),
        'w' | 'W' => before.ends_with(['w', 'W']) && after.starts_with('.'),
        _ => false,
    }
}

pub fn link(rule: &Section) -> String {
    format!("[{}]({})", escape(&rule.to_string()), rule.url())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_becomes_a_link() {
        for (text, expected) in [
            ("www.example.com", "www&#8203;.example.com"),
            ("http://a", "http:&#8203;//a"),
            ("@a #1", "@&#8203;a \\#&#8203;1"),
            ("[a](b)", "\\[a\\](b)"),
        ] {
            assert_eq!(escape(text), expected);
        }
    }

    #[test]
    fn an_underscore_inside_a_word_stays_plain() {
        assert_eq!(escape("run_stop _a_"), "run_stop \\_a\\_");
    }
}

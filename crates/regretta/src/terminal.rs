//! Makes labels safe to print.

use std::borrow::Cow;

/// Spells out control characters, so that a label from a file cannot steer the terminal.
pub fn printable(label: &str) -> Cow<'_, str> {
    if !label.contains(steers) {
        return label.into();
    }
    label
        .chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.into() })
        .collect::<String>()
        .into()
}

/// JSON on one line, with the same care as [`printable`]. JSON itself only asks for ASCII's controls to be escaped.
pub fn json(value: &serde_json::Value) -> String {
    let text = value.to_string();
    if !text.contains(steers) {
        return text;
    }
    text.chars().map(|c| if steers(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

fn steers(c: char) -> bool {
    // The two ranges turn the direction of the text around.
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

//! Expands the placeholders in a row's text.

use super::Fields;

/// A front end's text for the placeholder `{kind name}`, from the fields, the kind and the name (empty for `{kind}`).
pub type Operand = fn(Fields, &str, &str) -> String;

/// Splits `template` around its first placeholder. A brace that is not followed by a letter is text.
fn split(template: &str) -> Option<(&str, &str, &str)> {
    let opens = |&at: &usize| template[at + 1..].starts_with(|next: char| next.is_ascii_alphabetic());
    let start = template.match_indices('{').map(|(at, _)| at).find(opens)?;
    let (placeholder, after) = template[start + 1..].split_once('}')?;
    Some((&template[..start], placeholder, after))
}

pub(super) fn expand(mut template: &str, fields: Fields, operand: Operand) -> String {
    let mut text = String::new();
    while let Some((before, placeholder, after)) = split(template) {
        text += before;
        text += &match placeholder.split_once(' ').unwrap_or((placeholder, "")) {
            ("u", name) => fields.u64(name).to_string(),
            ("s", name) => fields.s(name).to_string(),
            ("hex", name) => format!("{:#x}", fields.u64(name)),
            ("rel", name) => format!("{:#x}", fields.relative(name)),
            (kind, name) => operand(fields, kind, name),
        };
        template = after;
    }
    text += template;
    text.truncate(text.trim_end().len());
    text
}

/// A mnemonic without its variable parts.
pub(super) fn without_placeholders(mut template: &str) -> String {
    let mut name = String::new();
    while let Some((before, _, after)) = split(template) {
        name += before;
        template = after;
    }
    (name + template).trim_end_matches('.').replace("..", ".")
}

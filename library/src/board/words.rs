//! The words and numbers of a line, whatever its format.

pub(super) fn separator(character: char) -> Option<char> {
    match character {
        ',' | ';' | '\t' | '|' => Some(character),
        '│' | '┃' | '║' => Some('|'),
        _ => None,
    }
}

/// A separator, a space of any kind, a quote of CSV, or an invisible character that comes with copying and pasting.
pub(super) fn is_gap(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '"' | '\u{feff}' | '\u{200b}' | '\u{fe0e}' | '\u{fe0f}')
        || separator(character).is_some()
}

/// The items of a list, however it is separated, bracketed or quoted.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| is_gap(character) || "[]()'".contains(character)).filter(|item| !item.is_empty())
}

/// The items, if they are all whole numbers.
pub(super) fn numbers(text: &str) -> Option<Vec<i64>> {
    items(text).map(whole).collect()
}

/// A whole number, also as a float: `3`, `3.` or `3.0e+00`.
pub(super) fn whole(word: &str) -> Option<i64> {
    word.parse::<f64>().ok().filter(|number| number.fract() == 0.0).map(|number| number as i64)
}

/// The digits that a cell of a numeric array stands for. False and true are 0 and 1.
pub(super) fn digits(word: &str) -> Option<String> {
    match word.strip_prefix("np.").map_or(word, |scalar| scalar.trim_end_matches('_')) {
        "False" | "false" | "FALSE" => Some("0".to_owned()),
        "True" | "true" | "TRUE" => Some("1".to_owned()),
        // These may be packed cells, whose leading zeros count.
        _ if word.bytes().all(|byte| byte.is_ascii_digit()) => Some(word.to_owned()),
        _ => whole(word).map(|number| number.to_string()),
    }
}

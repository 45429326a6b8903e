//! Shortens descriptions.

/// A description that is cut to fewer characters than this says nothing.
const MIN_CHARS: usize = 16;

/// As [`first_sentences`], but `None` if too little would be left.
pub(crate) fn worth_keeping(text: &str, max_chars: usize) -> Option<String> {
    (max_chars >= MIN_CHARS || text.chars().nth(max_chars).is_none()).then(|| first_sentences(text, max_chars))
}

/// At most `max_chars` characters: as many whole sentences as fit, or else whole words and an ellipsis.
pub(crate) fn first_sentences(text: &str, max_chars: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(max_chars) else { return text.to_owned() };
    if let Some(stop) = sentence_ends(text).take_while(|&stop| stop <= end).last() {
        return text[..stop].trim_end().to_owned();
    }
    let start = text.char_indices().nth(max_chars.saturating_sub(1)).map_or(text, |(end, _)| &text[..end]);
    let words = start.rfind(char::is_whitespace).filter(|&space| space >= start.len() / 2);
    format!("{}…", words.map_or(start, |space| &start[..space]).trim_end())
}

/// The offset after each sentence or paragraph.
pub(crate) fn sentence_ends(text: &str) -> impl Iterator<Item = usize> {
    text.char_indices().filter_map(|(at, character)| {
        let (before, after) = (&text[..at], &text[at + character.len_utf8()..]);
        let ends = match character {
            '.' => {
                let is_abbreviation = ["e.g", "i.e", " vs"].iter().any(|word| before.ends_with(word));
                let numbers_an_item =
                    before.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches(' ').ends_with('\n');
                after.chars().next().is_none_or(char::is_whitespace) && !is_abbreviation && !numbers_an_item
            }
            '!' | '?' => after.chars().next().is_none_or(char::is_whitespace),
            '。' | '！' | '？' => true,
            '\n' => after.starts_with(['\n', '\r']) && !before.trim_start().is_empty(),
            _ => false,
        };
        ends.then_some(if character == '\n' { at } else { at + character.len_utf8() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_falls_on_the_end_of_a_sentence_or_else_of_a_word() {
        let text = "Lists files, e.g. logs. See v1.2 for more! Done.";
        assert_eq!(first_sentences(text, 48), text);
        assert_eq!(first_sentences(text, 47), "Lists files, e.g. logs. See v1.2 for more!");
        assert_eq!(first_sentences(text, 35), "Lists files, e.g. logs.");
        assert_eq!(first_sentences(text, 20), "Lists files, e.g.…");
        assert_eq!(first_sentences("一覧。詳細は後で。", 5), "一覧。");
        assert_eq!(first_sentences("größer", 1), "…");
    }
}

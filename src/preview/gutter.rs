//! The line numbers that a text has of its own, as from `cat -n`, `grep -n` or an agent's tool for reading files.

/// So many of the first lines are looked at.
const PROOF_LINES: usize = 60;

/// The number that starts `line`, and the rest.
pub(super) fn split(line: &str) -> Option<(usize, &str)> {
    let number = line.trim_start_matches(' ');
    let number = number.strip_prefix('L').unwrap_or(number);
    let (digits, rest) = number.split_at(number.bytes().take_while(u8::is_ascii_digit).count());
    let rest = ["\t", "→", ": ", ":", "| ", "|", " | ", " │ "].into_iter().find_map(|mark| rest.strip_prefix(mark))?;
    Some((digits.parse().ok()?, rest))
}

/// `line` without its number, in a text that `has_gutter`.
pub(super) fn strip(line: &str, has_gutter: bool) -> &str {
    has_gutter.then(|| split(line)).flatten().map_or(line, |(_, rest)| rest)
}

/// Whether nearly all of the first lines start with rising numbers.
pub(super) fn is_present<'t>(lines: impl Iterator<Item = &'t str>) -> bool {
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).take(PROOF_LINES).collect();
    // Search results that stand under the names of their files have the numbers of many files.
    let is_file = |line: &str| line.contains(['.', '/']) && !line.contains([' ', '<']) && split(line).is_none();
    if matches!(lines[..], [first, second, ..] if is_file(first) && second.trim_start_matches(char::is_numeric).starts_with([':', '-']))
    {
        return false;
    }
    let numbers: Vec<_> = lines.into_iter().map(split).collect();
    let rises = |pair: &&[Option<(usize, &str)>]| matches!(pair, [Some((a, _)), Some((b, _))] if a < b);
    numbers.len() >= 4 && numbers.windows(2).filter(rises).count() * 5 >= (numbers.len() - 1) * 4
}

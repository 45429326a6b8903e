//! Pieces of plain text that the reports share with the binary.

use super::{brief, counted};

/// All that a finding says, for formats that carry the file and line apart.
pub fn one_line(finding: &crate::Finding) -> String {
    let mut line = finding.tool.as_ref().map(|tool| format!("`{}`: ", brief(tool, 130))).unwrap_or_default();
    line += &brief(&finding.message, 400);
    if let Some(place) = place(finding) {
        line += &format!("; at {place}");
    }
    if finding.more > 0 {
        line += &format!(", and {}", counted(finding.more, "more place"));
    }
    if !finding.profiles.is_empty() {
        line += &format!("; profiles: {}", brief(&finding.profiles.join(", "), 200));
    }
    if let Some(error) = &finding.provider_error {
        line += &format!("; the provider says: {}", brief(error, 400));
    }
    line
}

/// Where a finding lies: by its path, or else by its pointer. `None` for a whole schema or tool.
pub fn place(finding: &crate::Finding) -> Option<String> {
    let path = finding.path.as_ref().filter(|path| !path.is_empty());
    path.or(Some(&finding.pointer).filter(|at| !at.is_empty())).map(|place| brief(place, 300))
}

/// The first `shown` of `items`, and a count of the others: `a`, `b` and 3 more.
pub fn listed<T: AsRef<str>>(items: &[T], shown: usize) -> String {
    let mut parts: Vec<String> = items.iter().take(shown).map(|item| item.as_ref().to_owned()).collect();
    parts.extend((items.len() > shown).then(|| format!("{} more", grouped(items.len() - shown))));
    match parts.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}

/// The paths at which checks are lost, the first few by name.
pub fn lost_paths(lost: &[crate::Loss]) -> String {
    let name = |loss: &crate::Loss| match loss.path.as_str() {
        "" => "the arguments as a whole".to_owned(),
        path => format!("`{}`", brief(path, 120)),
    };
    let text = listed(&lost.iter().map(name).collect::<Vec<_>>(), 3);
    if lost.len() < crate::rewrite::MAX_LOSSES { text } else { text + " at least" }
}

/// 1234567 as 1,234,567.
pub fn grouped(number: usize) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// Rows in columns. The columns in `left` are aligned left, and the others right.
pub fn table(rows: &[Vec<String>], left: &[usize]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| match left.contains(&column) {
            true => format!("{cell:<width$}"),
            false => format!("{cell:>width$}"),
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

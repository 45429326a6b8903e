//! Pieces of plain text that the reports share with the binary.

use super::{brief, counted};

/// All that a finding says, for formats that carry the file and line apart.
pub fn one_line(finding: &crate::Finding) -> String {
    let mut line = finding.tool.as_ref().map(|tool| format!("`{}`: ", brief(tool, 130))).unwrap_or_default();
    line += &brief(&finding.message, 400);
    if !finding.pointer.is_empty() {
        line += &format!("; at {}", brief(&finding.pointer, 200));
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

//! An argument tree, drawn within 120 columns.

use std::fmt::Write;

use super::{brief, counted, grouped, printable};
use crate::advice::tree::{ArgumentTree, Below, Fate, TreeRow};
use crate::json::recurse;

/// The columns for the branches, a label and its types. The figures and the fate take the rest.
const MAX_TREE_COLUMNS: usize = 76;
const MAX_FATE_COLUMNS: usize = 27;
/// Deeper branches lose their left end.
const MAX_INDENT_COLUMNS: usize = 45;

/// One line: the branches and the label, and the row that it stands for. The limit's line has no row.
type TreeLine<'t> = (String, Option<&'t TreeRow>);

pub fn tree_text(name: &str, tree: &ArgumentTree) -> String {
    let depth = tree.depth.map_or_else(|| "recursive".to_owned(), |depth| counted(depth, "level"));
    let limit = tree.limit.map(|limit| format!("; the limit is {limit}")).unwrap_or_default();
    let mut out = format!("{}: {depth}, {}{limit}\n", brief(name, 64), counted(tree.tokens, "token"));
    let mut lines = Vec::new();
    add_lines(&tree.rows, "", tree.limit, &mut lines);
    let width = lines.iter().map(|(text, _)| text.chars().count()).max().unwrap_or(0).max("arguments".len());
    let mut write = |text: &str, level: &str, tokens: &str, fate: &str| {
        let fate = if tree.is_rewritten { fate } else { "" };
        let _ = writeln!(out, "{}", format!("{text:<width$}  {level:>5}  {tokens:>6}  {fate}").trim_end());
    };
    write("arguments", "level", "tokens", "in a rewrite");
    if tree.fate != Fate::Kept {
        write("(as a whole)", "", "", &fate_text(&tree.fate));
    }
    for (text, row) in &lines {
        match row {
            Some(row) => write(text, &row.level.to_string(), &tokens_text(row.tokens), &fate_text(&row.fate)),
            None => write(text, "", "", ""),
        }
    }
    let has = |wanted: fn(&Below) -> bool| lines.iter().any(|(_, row)| row.is_some_and(|row| wanted(&row.below)));
    if has(|below| matches!(below, Below::Repeat)) {
        out += "(*) is drawn above\n";
    }
    out
}

fn tokens_text(tokens: usize) -> String {
    if tokens < 100_000 { grouped(tokens) } else { format!("{}k", tokens / 1000) }
}

fn fate_text(fate: &Fate) -> String {
    match fate {
        Fate::Kept => "kept".to_owned(),
        Fate::Loosened(keywords) => {
            let with = |shown: usize| {
                let more = Some(keywords.len() - shown).filter(|&more| more > 0).map(|more| format!(" +{more}"));
                format!("loses {}{}", keywords[..shown].join(", "), more.unwrap_or_default())
            };
            let fitting = (1..=keywords.len()).rev().map(with).find(|text| text.len() <= MAX_FATE_COLUMNS);
            fitting.unwrap_or_else(|| clipped(&with(keywords.len()), MAX_FATE_COLUMNS))
        }
        Fate::LoosenedInside => "loses checks inside".to_owned(),
        Fate::Sketched => "sketched".to_owned(),
        Fate::Lost => "lost".to_owned(),
    }
}

fn clipped(text: &str, columns: usize) -> String {
    let text = printable(text);
    match text.chars().nth(columns) {
        Some(_) => text.chars().take(columns.saturating_sub(1)).chain(['…']).collect(),
        None => text.into_owned(),
    }
}

/// `limit` is `None` below the limit's line, which is drawn once on each way down.
fn add_lines<'t>(rows: &'t [TreeRow], indent: &str, limit: Option<usize>, lines: &mut Vec<TreeLine<'t>>) {
    let excess = indent.chars().count().saturating_sub(MAX_INDENT_COLUMNS);
    let shown: String =
        if excess > 0 { ['…'].into_iter().chain(indent.chars().skip(excess + 1)).collect() } else { indent.into() };
    // The rows that pass the limit come last, so that one line parts them from the others.
    let (within, beyond): (Vec<&TreeRow>, Vec<&TreeRow>) =
        rows.iter().partition(|row| limit.is_none_or(|limit| row.level <= limit));
    for (index, row) in within.iter().chain(&beyond).enumerate() {
        if let Some(limit) = limit.filter(|_| index == within.len()) {
            lines.push((format!("{shown}├╌╌╌╌╌╌ the limit of {limit} ╌╌╌╌╌╌"), None));
        }
        let (branch, below) = if index + 1 == rows.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let mark = match row.below {
            Below::Rows(_) => "",
            Below::Repeat => " (*)",
            Below::Recursion => " (recursive)",
        };
        let text = clipped(&format!("{shown}{branch}{}: {}", row.label, row.types), MAX_TREE_COLUMNS - mark.len());
        lines.push((text + mark, Some(row)));
        if let Below::Rows(inner) = &row.below {
            recurse(|| add_lines(inner, &format!("{indent}{below}"), limit.filter(|_| index < within.len()), lines));
        }
    }
}

//! Findings in the manner of rustc.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::{brief, counted, depth_text, grouped, is_unprintable, printable};
use crate::{Catalog, Checked, Finding, Severity};

/// The characters shown on each side of a place in a long line.
const CONTEXT: usize = 40;

/// Each finding with an excerpt of `catalog`.
///
/// `fix_command` makes the command that fixes a finding from its flags.
pub fn findings_text(
    catalog: &Catalog,
    findings: &[Finding],
    fix_command: &dyn Fn(&str) -> String,
    color: bool,
) -> String {
    let renderer = if color { Renderer::styled() } else { Renderer::plain() };
    let mut out = String::new();
    for finding in findings {
        let level = if finding.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let tool = finding.tool.as_ref().map(|tool| format!("`{}`: ", brief(tool, 130))).unwrap_or_default();
        let (line, marked) = excerpt(catalog.text(), finding.span.clone());
        let path = printable(&finding.source);
        let place = |column: usize| format!("{path}:{}:{column}\n", finding.line);
        let place_in_excerpt = place(line[..marked.start].chars().count() + 1);
        let snippet = Snippet::source(line).path(path.clone()).line_start(finding.line);
        let mut group = level
            .primary_title(format!("{tool}{}", brief(&finding.message, 400)))
            .id(finding.rule)
            .element(snippet.annotation(AnnotationKind::Primary.span(marked)));
        if !finding.pointer.is_empty() {
            let more = match finding.more {
                0 => String::new(),
                more => format!(", and {}", counted(more, "more place")),
            };
            group = group.element(Level::NOTE.message(format!("at {}{more}", brief(&finding.pointer, 200))));
        }
        if !finding.profiles.is_empty() {
            let words = finding.provider_error.as_ref().map(|words| format!(": \"{words}\"")).unwrap_or_default();
            group =
                group.element(Level::NOTE.message(brief(&format!("for {}{words}", finding.profiles.join(", ")), 400)));
        }
        if let Some(flags) = &finding.fix {
            let command = fix_command(flags);
            group = group.element(Level::HELP.message(printable(command.trim_end()).into_owned()));
        }
        // The renderer sees only the excerpt, and counts the column in that.
        let _ = writeln!(out, "{}\n", renderer.render(&[group]).replacen(&place_in_excerpt, &place(finding.column), 1));
    }
    out
}

/// The part of a line around the start of `span`, and the range in it to mark.
fn excerpt(text: &str, span: Range<usize>) -> (String, Range<usize>) {
    let shown = |c: char| if is_unprintable(c) { ' ' } else { c };
    let in_line = |c: &char| !matches!(c, '\n' | '\r');
    let (before, after) = text.split_at_checked(span.start).unwrap_or_default();
    let mut lead: Vec<char> = before.chars().rev().take_while(in_line).take(CONTEXT + 1).map(shown).collect();
    if lead.len() > CONTEXT && lead.last() != Some(&' ') {
        lead[CONTEXT] = '…';
    }
    let mut line = lead.into_iter().rev().collect::<String>().trim_start().to_owned();
    let mut marked = line.len()..line.len();
    for (count, (offset, character)) in after.char_indices().take_while(|(_, c)| in_line(c)).enumerate() {
        if count == CONTEXT {
            line.push('…');
            break;
        }
        line.push(shown(character));
        if offset < span.len() {
            marked.end = line.len();
        }
    }
    (line, marked)
}

/// The closing line of a check. `skipped` counts the files that were no tool lists.
pub fn summary_text(checked: &Checked, skipped: usize) -> String {
    let errors = || checked.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let is_about_depth = |finding: &&Finding| matches!(finding.rule, "max-depth" | "recursion");
    let over = errors().filter(is_about_depth).map(|it| (&it.source, &it.tool)).collect::<HashSet<_>>().len();
    let mut out = counted(checked.tools.len(), "tool");
    if over > 0 {
        let _ = write!(out, ", {} over the depth limit", grouped(over));
    } else if checked.tools.iter().all(|tool| tool.depth.is_some()) {
        out += ", none over the depth limit";
    }

    let others = errors().filter(|finding| !is_about_depth(finding)).count();
    for (count, noun) in [(others, "other error"), (checked.findings.len() - errors().count(), "warning")] {
        if count > 0 {
            let _ = write!(out, ", {}", counted(count, noun));
        }
    }
    if let Some(tool) = checked.tools.iter().rev().max_by_key(|tool| tool.depth.unwrap_or(usize::MAX)) {
        let depth = tool.depth.map_or_else(|| depth_text(None), |depth| counted(depth, "level"));
        let _ = write!(out, "; the deepest is `{}` ({depth})", brief(&tool.name, 130));
    }
    if skipped > 0 {
        let _ = write!(out, "; skipped {} with no tool list", counted(skipped, "file"));
    }
    out + "\n"
}

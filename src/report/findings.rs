//! Findings in the manner of rustc, and the closing line of a check.
//!
//! The first findings of each rule come with excerpts and advice. The others take a line each, at the end.

use std::collections::HashSet;
use std::fmt::Write;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Level, Origin, Renderer, Snippet};
use hashlink::LinkedHashMap;

use super::advice::{change_text, cost_text, refusers_text, spent_text};
use super::plain::place;
use super::{brief, counted, depth_text, grouped, is_unprintable, printable};
use crate::advice::{Advice, DepthAdvice, Expense};
use crate::json::Cursor;
use crate::{Catalog, Checked, Finding, Limits, RewriteOptions, Severity};

/// The characters shown before a place in a long line, and from the place on.
const CHARS_BEFORE: usize = 40;
const CHARS_AFTER: usize = 60;
/// The findings of one rule that are shown in full.
const MAX_IN_FULL: usize = 2;
/// The places on a route that are labelled before the last one.
const MAX_LABELS: usize = 6;

/// Writes the findings of one run, catalog by catalog.
pub struct FindingsText<'t> {
    limits: &'t Limits,
    options: &'t RewriteOptions,
    renderer: Renderer,
    /// By rule and severity, how many findings there were, and the lines for those that were not shown in full.
    groups: LinkedHashMap<(&'static str, Severity), (usize, Vec<String>)>,
}

fn level(severity: Severity) -> Level<'static> {
    if severity == Severity::Error { Level::ERROR } else { Level::WARNING }
}

fn title(finding: &Finding) -> String {
    let tool = finding.tool.as_ref().map(|tool| format!("`{}`: ", brief(tool, 130))).unwrap_or_default();
    format!("{tool}{}", brief(&finding.message, 400))
}

fn place_text(finding: &Finding) -> Option<String> {
    let more = Some(finding.more).filter(|&more| more > 0).map(|more| format!(", and {}", counted(more, "more place")));
    Some(format!("at {}{}", place(finding)?, more.unwrap_or_default()))
}

impl<'t> FindingsText<'t> {
    pub fn new(limits: &'t Limits, options: &'t RewriteOptions, color: bool) -> Self {
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        Self { limits, options, renderer, groups: LinkedHashMap::new() }
    }

    /// The findings in `catalog` that are shown in full. `ways_to_fix` makes the lines of help from a finding's flags.
    pub fn add(
        &mut self,
        catalog: &Catalog,
        findings: &[Finding],
        ways_to_fix: &dyn Fn(&str) -> Vec<String>,
    ) -> String {
        let mut out = String::new();
        for finding in findings {
            let key = (finding.rule, finding.severity);
            if !self.groups.contains_key(&key) {
                self.groups.insert(key, (0, Vec::new()));
            }
            let Some((count, lines)) = self.groups.get_mut(&key) else { continue };
            *count += 1;
            if *count <= MAX_IN_FULL {
                let _ = writeln!(out, "{}\n", self.in_full(catalog, finding, ways_to_fix));
                continue;
            }
            let profiles = Some(finding.profiles.join(", ")).filter(|all| !all.is_empty());
            let parts =
                [Some(title(finding)), place_text(finding), profiles.map(|all| brief(&format!("for {all}"), 200))];
            let text = parts.into_iter().flatten().collect::<Vec<_>>().join("; ");
            lines.push(format!("  {}:{}:{}: {text}\n", printable(&finding.source), finding.line, finding.column));
        }
        out
    }

    /// The other findings, by rule.
    pub fn finish(self) -> String {
        let group = |((rule, severity), (_, lines)): ((&'static str, Severity), (usize, Vec<String>))| {
            let title = format!("{} of this rule", counted(lines.len(), "more finding"));
            let head = self
                .renderer
                .render(&[annotate_snippets::Group::with_title(level(severity).primary_title(title).id(rule))]);
            if lines.is_empty() { String::new() } else { format!("{head}\n{}\n", lines.concat()) }
        };
        self.groups.into_iter().map(group).collect()
    }

    fn in_full(&self, catalog: &Catalog, finding: &Finding, ways_to_fix: &dyn Fn(&str) -> Vec<String>) -> String {
        let advice = Advice::on(finding, catalog, self.limits, self.options);
        let (mut snippets, last_label) = match (&advice.depth, finding.depth_limit) {
            (Some(depth), Some((limit, _))) => route_snippets(catalog.text(), finding, depth, limit),
            _ => (Vec::new(), None),
        };
        snippets.push(snippet(catalog.text(), finding.line, &finding.span, AnnotationKind::Primary, last_label));

        let mut notes = Vec::from_iter(place_text(finding));
        notes.extend(advice.depth.as_ref().and_then(spent_text));
        if finding.profiles.is_empty() {
            notes.extend(advice.depth.as_ref().map(refusers_text));
        } else {
            let words = finding.provider_error.as_ref().map(|words| format!(": \"{words}\"")).unwrap_or_default();
            notes.push(brief(&format!("for {}{words}", finding.profiles.join(", ")), 400));
        }
        notes.extend(advice.rewrite.as_ref().map(|outcome| cost_text(outcome, finding.rule)));
        let changes = advice.depth.iter().flat_map(|depth| &depth.changes).map(change_text);
        let commands = finding.fix.iter().flat_map(|flags| ways_to_fix(flags));
        let helps = changes.chain(commands.map(|command| printable(command.trim_end()).into_owned()));

        let origin = Origin::path(printable(&finding.source)).line(finding.line).char_column(finding.column);
        let group = (level(finding.severity).primary_title(title(finding)).id(finding.rule).element(origin))
            .elements(snippets)
            .elements(notes.into_iter().map(|note| Level::NOTE.message(note)))
            .elements(helps.map(|help| Level::HELP.message(help)));
        without_file_headers(&self.renderer.render(&[group]))
    }
}

/// The renderer opens each excerpt with `:::` and a file's name, and here all are from the one file.
fn without_file_headers(rendered: &str) -> String {
    let (mut lines, mut excerpts) = (Vec::new(), 0);
    for (index, line) in rendered.lines().enumerate() {
        // The title and the origin come first. Every later line of text has `|` or `=` in its margin.
        if index < 2 || !line.contains(":::") || line.contains(['|', '=']) {
            lines.push(line);
            continue;
        }
        excerpts += 1;
        // An empty line stands before each header, and only the first of those stays.
        lines.truncate(lines.len() - usize::from(excerpts > 1));
    }
    lines.join("\n")
}

type Excerpt = Snippet<'static, Annotation<'static>>;

/// An excerpt for the places on the route that take levels, and the label for the finding's own place.
fn route_snippets(text: &str, finding: &Finding, advice: &DepthAdvice, limit: usize) -> (Vec<Excerpt>, Option<String>) {
    let stops: Vec<_> = advice.stops.iter().filter(|stop| stop.span != finding.span).collect();
    let crossing = stops.iter().position(|stop| stop.level > limit);
    // On a long route, the argument, the crossing and the choices say the most.
    let mut shown: Vec<usize> = (0..stops.len()).collect();
    shown.sort_by_key(|&index| {
        (
            index != 0 && Some(index) != crossing,
            !matches!(stops[index].expense, Expense::Union | Expense::Optional),
            stops[index].expense != Expense::Property,
        )
    });
    shown.truncate(MAX_LABELS);
    shown.sort_unstable();
    let mut cursor = Cursor::new(text);
    let snippets = shown.into_iter().map(|index| {
        let stop = stops[index];
        let cause = match (&stop.branch, stop.expense) {
            (Some(name), _) => format!(", in the branch `{}`", printable(name)),
            (None, Expense::Optional) => ", since it may be null".to_owned(),
            _ => String::new(),
        };
        let label =
            format!("level {}{cause}{}", stop.level, if Some(index) == crossing { ": past the limit" } else { "" });
        snippet(text, cursor.advance_to(stop.span.start).line, &stop.span, AnnotationKind::Context, Some(label))
    });
    let last = match advice.depth {
        None => "this leads back, so the levels have no end".to_owned(),
        Some(depth) if crossing.is_none() && depth > limit => format!("level {depth}: past the limit"),
        Some(depth) => format!("level {depth}"),
    };
    // A profile's own count of a recursive schema leaves its references out.
    (snippets.collect(), Some(last).filter(|_| advice.depth.is_some() || !advice.stops.is_empty()))
}

fn snippet(text: &str, line: usize, span: &Range<usize>, kind: AnnotationKind, label: Option<String>) -> Excerpt {
    let key = key_before(text, span.start);
    let marked = match (key, kind) {
        (Some(key), AnnotationKind::Context) => key,
        (None, AnnotationKind::Context) => span.start..span.start + 1,
        (key, _) => key.map_or(span.start, |key| key.start)..span.end,
    };
    let (shown, marked) = excerpt(text, marked, span.end);
    Snippet::source(shown).line_start(line).annotation(kind.span(marked).label(label))
}

/// The key of the value that starts at `at`, if it stands on the same line.
fn key_before(text: &str, at: usize) -> Option<Range<usize>> {
    let quoted = text.get(..at)?.trim_end_matches([' ', '\t']).strip_suffix(':')?.trim_end_matches([' ', '\t']);
    let start = quoted.strip_suffix('"')?.rfind(['"', '\n'])?;
    quoted[start..].starts_with('"').then_some(start..quoted.len())
}

/// The text around the start of `span` as one line, and the range in it to mark. The lines up to `end` are joined.
fn excerpt(text: &str, span: Range<usize>, end: usize) -> (String, Range<usize>) {
    let shown = |c: char| if is_unprintable(c) { ' ' } else { c };
    let in_line = |c: &char| !matches!(c, '\n' | '\r');
    let (before, after) = text.split_at_checked(span.start).unwrap_or_default();
    let mut lead: Vec<char> = before.chars().rev().take_while(in_line).take(CHARS_BEFORE + 1).map(shown).collect();
    if lead.len() > CHARS_BEFORE && lead.last() != Some(&' ') {
        lead[CHARS_BEFORE] = '…';
    }
    let mut line = lead.into_iter().rev().collect::<String>().trim_start().to_owned();
    let (mut marked, mut count, mut is_indent) = (line.len()..line.len(), 0, false);
    for (offset, character) in after.char_indices().take_while(|(offset, c)| in_line(c) || span.start + offset < end) {
        let was_indent = is_indent;
        is_indent = !in_line(&character) || (was_indent && character.is_whitespace());
        if is_indent {
            continue;
        }
        if count == CHARS_AFTER {
            line.push('…');
            break;
        }
        line.extend((was_indent && line.ends_with(',')).then_some(' '));
        line.push(shown(character));
        count += 1;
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

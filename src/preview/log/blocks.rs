//! The lines that belong to a failure: its location, its frames, and what was expected and received.

use crate::preview::pattern::pattern;

use super::steps::RUNNER_MARK;
use super::templates::Groups;
use crate::store::lines::Line;

/// How far a block reaches below its first line.
const BLOCK_LINES: usize = 40;
const TRACEBACK_LINES: usize = 4000;
/// A template with so many lines is the ordinary run of the log.
const ORDINARY_LINES: usize = 30;

pattern! {
    COMPARISON = r"(?x-u) ^\s*(?: [-+]\s | >\x20+[0-9]+\x20\| | >\x20{3} | E\s\s | -->\s | Caused\ by
        | (?i: expected|received|actual|got|want|wanted|left|right|found|but\ was|error|messages?|reason )\b[\ a-z]{0,16}[:=] )"
}
pattern! {
    LOCATION = r#"(?-u)\w\.[A-Za-z]{1,6}(?::[0-9]+|\([0-9]+,|", line [0-9]+|:line [0-9]+)"#
}
pattern! {
    /// Code that the reader did not write.
    LIBRARY = r"node_modules|node:internal|-packages[/\\]|/usr/|/rustc/|/registry/|/gems/|/pkg/mod/|at (?:java|jdk)\."
}

/// The lines around `failure`, each with the share of the failure's worth that it has.
pub(super) fn block(text: &str, failure: &Line, groups: &Groups) -> Vec<(Line, f32)> {
    let first = &text[failure.span.clone()];
    if first.trim_end().ends_with("(most recent call last):") {
        return traceback(text, failure);
    }
    let mut block = frame_above(text, failure);
    let (mut nearness, mut comparison, mut location) = (0.45, 0.95, 0.8);
    for line in failure.below(text).take(BLOCK_LINES) {
        let words = &text[line.span.clone()];
        if !words.contains(char::is_alphanumeric) {
            continue;
        }
        if words.starts_with(RUNNER_MARK) {
            break;
        }
        let is_inside = indent(words) > indent(first);
        let mut share = if is_inside { nearness } else { nearness * 0.7 };
        if COMPARISON.is_match(words) {
            share = comparison;
            comparison *= 0.9;
        } else if !is_inside && groups.lines_like(words) >= ORDINARY_LINES {
            break;
        } else if LOCATION.is_match(words) {
            share = if LIBRARY.is_match(words) { location * 0.6 } else { location };
            location *= if LIBRARY.is_match(words) { 0.8 } else { 0.5 };
        }
        block.push((line, share));
        nearness = if nearness > 0.2 { nearness * 0.65 } else { nearness * 0.9 };
        location *= 0.97;
        comparison *= 0.98;
    }
    block
}

/// The message comes last, below the innermost frame.
fn traceback(text: &str, head: &Line) -> Vec<(Line, f32)> {
    let depth = indent(&text[head.span.clone()]);
    let is_message = |line: &Line| !line.span.is_empty() && indent(&text[line.span.clone()]) <= depth;
    let Some(message) = head.below(text).take(TRACEBACK_LINES).find(is_message) else { return Vec::new() };
    let mut block = frame_above(text, &message);
    let frames = message.above(text).take_while(|line| line.index > head.index);
    let frames = frames.filter(|line| LOCATION.is_match(&text[line.span.clone()])).skip(1);
    let own = frames.filter(|line| !LIBRARY.is_match(&text[line.span.clone()]));
    block.extend(own.zip([0.5, 0.3, 0.2, 0.15]));
    block.push((message, 1.2));
    block
}

/// The frame and source line that a message follows, or else the line before it.
fn frame_above(text: &str, message: &Line) -> Vec<(Line, f32)> {
    let words = |line: &Line| &text[line.span.clone()];
    let above: Vec<_> = message.above(text).take(4).collect();
    let lines = above.iter().filter(|line| words(line).contains(char::is_alphanumeric)).cloned();
    match above.iter().find(|line| words(line).trim_start().starts_with("File \"")) {
        Some(frame) => {
            let source = lines.filter(|line| line.index > frame.index).map(|line| (line, 0.5));
            source.chain([(frame.clone(), 0.95)]).collect()
        }
        None => lines.zip([0.25, 0.15, 0.12, 0.1]).collect(),
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

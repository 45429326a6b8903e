//! The landmarks of source code, YAML and XML: the lines that open an indented block.

use std::borrow::Cow;

use super::outline::{Landmarks, TOP, TextLine, clipped};
use crate::preview::sample::Sample;
use crate::store::lines::floor_boundary;

const MAX_ENTRY_BYTES: usize = 80;
/// Only so much of a line is looked at.
const HEAD_BYTES: usize = 240;
/// The ranks that definitions take, one for each level. All else comes after them.
const DEFINITION_RANKS: usize = 4;
const TAB_WIDTH: usize = 4;

pub(super) fn are_likely(sample: &Sample) -> bool {
    let opens = |pair: &&[Cow<'_, str>]| split_indent(&pair[1]).0 > split_indent(&pair[0]).0;
    let openers = sample.spread.windows(2).filter(opens).count();
    openers * 25 >= sample.spread.len() && sample.reaches(0.2, |line| split_indent(line).0 > 0)
        || sample.reaches(0.5, |line| is_comment(line.trim_start()) || line.ends_with([';', '{', '}']))
}

/// Whether most lines are keys, items or elements.
pub(super) fn are_data(sample: &Sample) -> bool {
    let is_data = |line: &str| line.starts_with('<') || line.starts_with("- ") || key_of(line).is_some();
    let is_statement = |line: &str| line.ends_with(';') || line.contains(" = ") || line.ends_with("):");
    let data = sample.share(|line| is_data(line.trim_start()) && !is_statement(line));
    data >= 0.3 && data > 8.0 * sample.share(is_statement)
}

/// How the lines that open blocks are told from others.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum BlockStyle {
    Code,
    Data,
    /// Each line that has deeper ones below it counts.
    Tree,
}

/// What a line that may be a landmark is.
#[derive(Clone, Copy, PartialEq)]
enum LineRole {
    /// It defines a type, a module or a group of tests.
    Container,
    Function,
    ControlFlow,
    Other,
}

/// A block that is open.
struct Open {
    indent: usize,
    /// How many landmarks it lies in, itself included.
    depth: usize,
    /// Whether it is, or lies in, the body of a function or a text of several lines.
    is_body: bool,
}

pub(super) fn scan<'t>(lines: impl Iterator<Item = TextLine<'t>>, syntax: BlockStyle, outline: &mut Landmarks) {
    let (is_data, mut top_keys) = (syntax != BlockStyle::Code, Vec::new());
    let mut last_start = None;
    let split = |line: TextLine<'t>| {
        let (indent, text) = split_indent(line.text);
        // The items of a list may stand right below its key.
        let indent = 2 * indent + usize::from(is_data && text.starts_with("- "));
        (!text.is_empty() && !is_comment(text)).then(|| (indent, TextLine { text: text.trim_ascii_end(), ..line }))
    };
    let (mut lines, mut open) = (lines.filter_map(split).peekable(), Vec::<Open>::new());
    while let Some((indent, line)) = lines.next() {
        // These go on with a signature that began above.
        if !is_data && (line.text.starts_with([')', '{']) || line.text == "where") {
            continue;
        }
        while open.pop_if(|block| block.indent >= indent).is_some() {}
        let opens =
            lines.peek().is_some_and(|(below, next)| *below > indent || !is_data && matches!(next.text, "{" | "where"));
        let (depth, in_body) = open.last().map_or((0, false), |block| (block.depth, block.is_body));
        if in_body && (is_data || !opens) {
            continue;
        }
        let text = &line.text[..floor_boundary(line.text, HEAD_BYTES)];
        let (rank, is_body) = match syntax {
            BlockStyle::Code => code_rank(text, opens, depth, in_body),
            BlockStyle::Data => data_rank(text, opens, depth, &mut top_keys),
            BlockStyle::Tree => ((opens || depth <= 1).then_some(2 * depth + usize::from(!opens)), false),
        };
        // A run of statements that start alike, such as the rows of a dump, needs one entry.
        let start = text.split('(').next().filter(|_| rank.is_some() && !opens && !is_data);
        let is_repeat = start.is_some() && std::mem::replace(&mut last_start, start) == start;
        if let Some(rank) = rank.filter(|_| !is_repeat) {
            let name = || match syntax {
                BlockStyle::Code if role_of(text, opens) == LineRole::Other => clipped(text, MAX_ENTRY_BYTES * 2 / 3),
                BlockStyle::Code => through_name(text),
                _ => clipped(text, MAX_ENTRY_BYTES),
            };
            outline.add(line.index, TOP + rank, || format!("{:depth$}{}", "", name(), depth = depth.min(12)));
        }
        if opens {
            open.push(Open { indent, depth: depth + usize::from(rank.is_some()), is_body: in_body || is_body });
        }
    }
}

/// The rank of a line of YAML, JSON or XML, and whether a text of several lines follows it.
/// `top_keys` are the first keys that were met outside all blocks.
fn data_rank<'t>(line: &'t str, opens: bool, depth: usize, top_keys: &mut Vec<&'t str>) -> (Option<usize>, bool) {
    let (is_item, inner) = line.strip_prefix("- ").map_or((false, line), |inner| (true, inner));
    let tag = || inner.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    let key = key_of(inner).or_else(tag).unwrap_or_default().trim_matches(['"', '\'']);
    let is_block = line.ends_with([':', '{', '[']) || line.starts_with('<') || is_item;
    let is_name = matches!(key, "name" | "id" | "title" | "key" | "artifactId" | "operationId" | "Name" | "Id");
    let is_named_element = || line.starts_with('<') && (line.contains(" name=") || line.contains(" id="));
    let known = (depth == 0).then(|| top_keys.iter().position(|known| *known == key)).flatten();
    if depth == 0 && known.is_none() && top_keys.len() < 64 {
        top_keys.push(key);
    }
    let rank = match () {
        // In a run of records, the first key names each.
        () if known.is_some() && !is_block => (known == Some(0) || is_name).then_some(0),
        () if !line.contains(char::is_alphanumeric) && !line.ends_with(':') || line.starts_with("</") => None,
        () if opens && is_block || is_name || is_named_element() => Some(2 * depth + usize::from(!opens || !is_block)),
        () if depth == 0 && !key.is_empty() => Some(3),
        () => None,
    };
    (rank, !is_block && line.contains(char::is_alphanumeric))
}

/// The rank of a line of code, and whether it opens the body of a function.
fn code_rank(line: &str, opens: bool, depth: usize, in_body: bool) -> (Option<usize>, bool) {
    // In C, a type may get its name only where its block ends.
    let closing_name = line.strip_prefix('}').and_then(|rest| rest.trim_start().strip_suffix(';'));
    if depth == 0 && closing_name.is_some_and(|name| name.starts_with(char::is_alphabetic) && !name.contains(' ')) {
        return (Some(0), false);
    } else if matches!(line.trim_end_matches([' ', '{']), "typedef struct" | "typedef union" | "typedef enum") {
        return (None, true);
    }
    let role = role_of(line, opens);
    let rank = match role {
        LineRole::Container | LineRole::Function if opens => Some(depth.min(DEFINITION_RANKS - 1)),
        LineRole::Container | LineRole::Function => Some(DEFINITION_RANKS + depth),
        LineRole::Other
            if opens && !in_body && line.contains(char::is_alphabetic) && !line.starts_with(['}', ']', '@']) =>
        {
            // A sentence in a docstring may be followed by a deeper one.
            (depth == 0 || line.ends_with(['{', '(', '[', '='])).then_some(DEFINITION_RANKS + depth)
        }
        _ => None,
    };
    (rank, role == LineRole::Function)
}

fn role_of(line: &str, opens: bool) -> LineRole {
    let is_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
    let head = line.split(['=', '"', '\'', '`']).next().unwrap_or(line);
    let words = head.split(|letter| !is_word(letter)).filter(|word| !word.is_empty());
    let starts_with_word = line.starts_with(is_word) || line.starts_with(['(', '#', '*', '~']);
    for (position, word) in words.take(5).enumerate().filter(|_| starts_with_word) {
        let after = &line[word.as_ptr().addr() - line.as_ptr().addr() + word.len()..];
        // A keyword stands before a name, and a sentence has more words and no brackets.
        let names =
            || after.starts_with([' ', '<', '*', '!']) && !after.starts_with(" =") && is_declaration(line, opens);
        match word {
            "if" | "else" | "elif" | "elsif" | "elseif" | "unless" | "for" | "foreach" | "while" | "until" | "do"
            | "loop" | "switch" | "match" | "case" | "when" | "try" | "catch" | "except" | "finally" | "rescue"
            | "with" | "return" | "yield" | "await" | "raise" | "throw" | "import" | "from" | "use" | "using"
            | "assert" | "select" | "defer" | "go" | "new"
                if position == 0 =>
            {
                return LineRole::ControlFlow;
            }
            "def" | "defp" | "defn" | "defun" | "fn" | "func" | "fun" | "function" | "sub" | "proc" | "macro_rules"
                if names() =>
            {
                return LineRole::Function;
            }
            "class" | "struct" | "enum" | "union" | "trait" | "impl" | "interface" | "type" | "mod" | "module"
            | "defmodule" | "namespace" | "object" | "record" | "protocol" | "extension" | "message" | "service"
                if names() && !(matches!(word, "struct" | "enum" | "union") && is_c_signature(after)) =>
            {
                return LineRole::Container;
            }
            _ if !after.starts_with([' ', '(', ')']) => break,
            _ => {}
        }
    }
    role_by_shape(line, opens)
}

/// The role of a line that has no keyword.
fn role_by_shape(line: &str, opens: bool) -> LineRole {
    let Some((before, arguments)) = line.split_once('(') else { return LineRole::Other };
    let is_name = |letter: char| letter.is_alphanumeric() || " _$:<>,*&[]~?#\t".contains(letter);
    let has_name = before.contains(char::is_alphabetic) && before.chars().all(is_name);
    let has_type = before.trim_end().contains([' ', '\t']);
    let is_lambda = line.ends_with("=> {") || line.ends_with("=>") || line.contains("function") && line.ends_with('{');
    match () {
        // A test, a route or a handler, named by a string.
        () if opens && arguments.starts_with(['"', '\'', '`']) && (is_lambda || line.ends_with(" do")) => {
            LineRole::Function
        }
        () if opens
            && is_lambda
            && before.contains(['=', ':'])
            && !before.trim_end().ends_with(|letter: char| letter.is_alphanumeric()) =>
        {
            LineRole::Function
        }
        () if opens && is_lambda && (before.trim_end().ends_with("function") || before.ends_with("async ")) => {
            LineRole::Function
        }
        () if !has_name || is_lambda || before.contains(": ") => LineRole::Other,
        () if opens && (line.ends_with('{') && arguments.contains(')') || line.ends_with(')')) => LineRole::Function,
        () if has_type
            && before.split(' ').count() <= 6
            && line.ends_with(if opens { &['(', ','][..] } else { &[';'] }) =>
        {
            LineRole::Function
        }
        () => LineRole::Other,
    }
}

fn is_declaration(line: &str, opens: bool) -> bool {
    line.ends_with(['{', '}', ':', ';', '(', ',', '=', '<', ')']) && (opens || line.contains(['(', '=', '{', ';']))
        || opens && (line.split(' ').count() <= 5 || line.contains('('))
}

/// Whether a function's name follows, as in `struct node *find(…)`.
fn is_c_signature(after_keyword: &str) -> bool {
    after_keyword.split_once('(').is_some_and(|(before, _)| before.trim().contains([' ', '*']) && !before.contains('<'))
}

/// `line` up to the end of the name that it defines.
fn through_name(line: &str) -> String {
    let is_impl = line.starts_with("impl") || line.starts_with("unsafe impl") || line.starts_with("template");
    let ends_name = |&(at, mark): &(usize, &str)| {
        let before = line[..at].trim_end();
        match mark {
            "(" => !(before.is_empty() || before.ends_with("pub") || before == "func" || is_impl),
            "<" => {
                !is_impl
                    && line[at..]
                        .split_once('>')
                        .is_some_and(|(_, rest)| !rest.starts_with([' ', '>']) || rest.starts_with(" {"))
            }
            _ => at > 0,
        }
    };
    let mut end = line.match_indices(['(', '<', '{', '=']).find(ends_name).map_or(line.len(), |(at, _)| at);
    if let [b'(', quote @ (b'"' | b'\'' | b'`'), rest @ ..] = &line.as_bytes()[end..] {
        end += memchr::memchr(*quote, rest).map_or(0, |length| length + 3);
    }
    match line[..end].trim_end() {
        name if end < line.len() && name.len() <= MAX_ENTRY_BYTES => format!("{name}…"),
        name => clipped(name, MAX_ENTRY_BYTES),
    }
}

/// The key of a line such as `name: value` or `name:`.
fn key_of(line: &str) -> Option<&str> {
    let colon = line.match_indices(':').find(|(at, _)| matches!(line.as_bytes().get(at + 1), None | Some(b' ')));
    let key = &line[..colon?.0];
    (!key.is_empty() && (!key.contains([' ', '(']) || key.starts_with(['"', '\'']))).then_some(key)
}

fn is_comment(line: &str) -> bool {
    matches!(
        line.as_bytes(),
        [b'#' | b';', ..] | [b'/', b'/' | b'*', ..] | [b'*'] | [b'*', b' ' | b'/', ..] | [b'-', b'-', b' ', ..]
    ) && !(line.starts_with('#') && line.ends_with('{'))
}

/// The width of the indentation, and the rest. The branches that `tree` draws count as indentation.
fn split_indent(line: &str) -> (usize, &str) {
    let mut width = 0;
    for (at, letter) in line.char_indices() {
        match letter {
            '\t' => width += TAB_WIDTH,
            ' ' | '\u{a0}' | '│' | '├' | '└' | '─' | '┬' => width += 1,
            _ => return (width, &line[at..]),
        }
    }
    (0, "")
}

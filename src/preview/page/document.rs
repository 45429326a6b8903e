//! The landmarks of prose: headings, as Markdown, reStructuredText, AsciiDoc, LaTeX and plain text write them.

use super::outline::{Landmarks, TOP, TextLine, clipped, indent};
use crate::preview::sample::Sample;

const MAX_HEADING_BYTES: usize = 72;
/// The level of a heading that only stands out by its words.
const PLAIN_LEVEL: usize = 6;

/// Source code has comments that look like headings, so the lines between them decide.
pub(super) fn is_likely(sample: &Sample) -> bool {
    let (mut fence, mut markup, mut headings, mut between) = (Fence::default(), 0, 0, Vec::new());
    let mut above = "";
    for line in &sample.start {
        if fence.holds(line) {
            markup += usize::from(line.starts_with("```"));
        } else if is_underline(line, above) {
            (headings, markup) = (headings + 1, markup + 1);
        } else if marked_level(line).is_some() && above.is_empty() {
            headings += 1;
        } else if !line.is_empty() && !line.starts_with('#') {
            between.push(line);
        }
        above = line;
    }
    if headings == 0 {
        return false;
    }
    let prose = between.iter().filter(|line| is_prose(line)).count();
    let code = between.len() - prose;
    // A program may start with a long text.
    prose * 2 >= code && sample.reaches(0.12, is_prose) || markup >= 2 && headings >= 2 && prose * 6 >= code
}

/// Whether it has settings under `[section]` lines, or the files of folders as `ls -R` lists them.
pub(super) fn has_sections(sample: &Sample) -> bool {
    let is_setting = |line: &str| line.split_once('=').is_some_and(|(key, _)| !key.trim_end().contains([' ', '(']));
    let is_listing = sample.start.first().is_some_and(|first| first == ".:" || is_folder(first));
    is_listing && sample.start.iter().filter(|line| is_folder(line)).count() > 1
        || sample.reaches(0.015, |line| line.starts_with('[') && is_banner(line)) && sample.reaches(0.2, is_setting)
}

/// Whether it is mostly sentences, whose indentation opens no blocks.
pub(super) fn is_plain_prose(sample: &Sample) -> bool {
    sample.reaches(0.5, |line| indent(line) <= 3 && !line.starts_with('\t') && is_prose(line.trim_start()))
}

fn is_folder(line: &str) -> bool {
    line.ends_with(':') && line.contains('/') && !line.contains(' ')
}

fn is_prose(line: &str) -> bool {
    let item = ["- ", "* ", "> ", "| ", "  - ", "  * "].iter().find_map(|mark| line.strip_prefix(mark));
    let text = item.unwrap_or(line);
    let is_key = text.split(' ').next().is_some_and(|word| word.ends_with(':') && word.starts_with(char::is_lowercase));
    let has_words =
        text.split(' ').count() >= if item.is_some() { 2 } else { 5 } || text.len() > text.chars().count() + 16;
    let is_statement =
        text.ends_with([';', '{', '(']) || text.ends_with("):") || text.contains(" = ") || text.starts_with("from ");
    has_words
        && !is_key
        && !is_statement
        && text.starts_with(|first: char| first.is_alphanumeric() || "[*`_\"(".contains(first))
}

/// Without `has_marks`, a line that starts with `#` is a comment.
pub(super) fn scan<'t>(lines: impl Iterator<Item = TextLine<'t>>, has_marks: bool, outline: &mut Landmarks) {
    let (mut lines, mut fence, mut underlines) = (lines.peekable(), Fence::default(), Vec::new());
    let mut above = "";
    while let Some(TextLine { index, text }) = lines.next() {
        let (text, below) = (text.trim_ascii_end(), lines.peek().map_or("", |next| next.text.trim_ascii_end()));
        let beside = [std::mem::replace(&mut above, text), below];
        let follows_gap = beside[0].len() <= 1;
        let is_comment = text.starts_with("# ") && beside.iter().any(|line| *line == "#" || line.starts_with("# "));
        if text.is_empty() || fence.holds(text) {
            continue;
        }
        let level = marked_level(text).filter(|_| has_marks && !is_comment || text.starts_with("##")).or_else(|| {
            // The first style of underline that a text uses is its highest.
            let style = below.bytes().next().filter(|_| is_underline(below, text))?;
            underlines.extend((!underlines.contains(&style)).then_some(style));
            underlines.iter().position(|&known| known == style)
        });
        if let Some(level) = level.or_else(|| (follows_gap || is_banner(text)).then(|| plain_level(text, below))?) {
            // Each table in a list of tables has the same header.
            let is_named = text.starts_with("[[") && below.starts_with("name");
            let (index, text) = if is_named { (index + 1, below) } else { (index, text) };
            outline.add(index, TOP + level, || heading(text));
        }
    }
}

/// The heading without the address of a link in it.
fn heading(line: &str) -> String {
    clipped(line.trim_start(), line.find("](").map_or(MAX_HEADING_BYTES, |at| MAX_HEADING_BYTES.min(at + 1)))
}

/// The level, from 0, of a heading that starts with a mark.
fn marked_level(line: &str) -> Option<usize> {
    let mark = *line.as_bytes().first()?;
    if mark == b'\\' {
        return ["\\chapter", "\\section", "\\subsection", "\\subsubsection"]
            .iter()
            .position(|name| line.starts_with(name));
    }
    let marks = line.bytes().take_while(|&byte| byte == mark).count();
    (matches!(mark, b'#' | b'=') && marks <= 6 && line[marks..].starts_with(' ')).then(|| marks - 1)
}

fn is_underline(line: &str, title: &str) -> bool {
    let is_rule = |&mark: &u8| b"=-~^*+\"".contains(&mark) && line.bytes().all(|byte| byte == mark);
    line.len() >= 4
        && line.as_bytes().first().is_some_and(is_rule)
        && title.len() <= 120
        && title.contains(char::is_alphanumeric)
}

/// Whether it names one of several files or parts that were printed together, or a section of settings.
fn is_banner(line: &str) -> bool {
    let ends = [("--- ", " ---"), ("=== ", " ==="), ("[", "]")];
    ends.iter().any(|(start, end)| line.starts_with(start) && line.ends_with(end)) && !line.contains([',', '('])
}

/// The level of a short line after a gap that is numbered, in capitals, or otherwise names what follows.
fn plain_level(line: &str, below: &str) -> Option<usize> {
    if line.len() > 100 || indent(line) > 3 || line.ends_with([',', ';']) || !line.contains(char::is_alphabetic) {
        return None;
    }
    let (first, rest) = line.trim_start().split_once(' ').unwrap_or((line, ""));
    let is_number = first.starts_with(|digit: char| digit.is_ascii_digit()) && first.contains('.');
    let is_number = is_number && first.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let is_part = ["chapter", "part", "section", "appendix", "article", "page"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(first));
    match () {
        () if is_number && below.is_empty() && rest.trim_start().starts_with(char::is_uppercase) => {
            Some(PLAIN_LEVEL + first.trim_end_matches('.').matches('.').count())
        }
        () if is_banner(line) || is_part && below.is_empty() => Some(PLAIN_LEVEL),
        () if line.len() >= 4 && line.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b' ') => {
            Some(PLAIN_LEVEL)
        }
        () if is_folder(line) => Some(PLAIN_LEVEL + line.matches('/').count()),
        () => None,
    }
}

/// The mark and the length of the fence of the code block that is open.
#[derive(Default)]
struct Fence(Option<(u8, usize)>);

impl Fence {
    /// Whether the next line belongs to a code block.
    fn holds(&mut self, line: &str) -> bool {
        let text = line.trim_ascii();
        let Some(mark) = text.bytes().next().filter(|mark| matches!(mark, b'`' | b'~')) else {
            return self.0.is_some();
        };
        let rest = text.trim_start_matches(char::from(mark));
        let length = text.len() - rest.len();
        match self.0 {
            Some((open, min)) if open == mark && length >= min && rest.is_empty() => self.0 = None,
            Some(_) => {}
            // A longer run of tildes underlines a heading.
            None if length >= 3 && !rest.contains('`') && (mark == b'`' || length == 3) => {
                self.0 = Some((mark, length))
            }
            None => return false,
        }
        true
    }
}

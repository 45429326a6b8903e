//! The landmarks of diffs and version histories: files with their counts, and commits with their subjects.

use super::hunks::Hunks;
use super::outline::{Landmarks, TOP, TextLine, clipped};
use crate::preview::sample::Sample;

const HASH_DIGITS: usize = 8;
const MAX_SUBJECT_BYTES: usize = 56;
const MAX_PATH_BYTES: usize = 240;

pub(super) fn is_likely(sample: &Sample) -> bool {
    let near_start = |test: &dyn Fn(&str) -> bool| sample.start.iter().any(|line| test(line));
    let is_diff_line =
        |line: &str| line.starts_with(['+', '-', ' ', '@']) || line.starts_with("diff ") || line.starts_with("index ");
    let has_hunks = sample.start.windows(2).any(|pair| pair[0].starts_with("+++ ") && pair[1].starts_with("@@"));
    let starts_with_commit = sample.start.iter().take(12).any(|line| commit_in(line).is_some());
    (has_hunks || near_start(&|line| line.starts_with("diff --git "))) && sample.reaches(0.8, is_diff_line)
        || starts_with_commit && near_start(&|line| is_commit_field(line) || line.contains("Author:"))
        || sample.reaches(0.7, is_one_line_commit)
        || sample.start.first().is_some_and(|first| first.starts_with("diff -") || first.starts_with("Only in "))
        || sample.start.first().is_some_and(|first| one_line_commit(first).is_some())
            && near_start(&|line| without_graph(line).starts_with("diff --git "))
}

/// `line` without the graph that `git log --graph` draws.
fn without_graph(line: &str) -> &str {
    if line.starts_with(['*', '|', '/', '\\']) {
        line.trim_start_matches(['*', '|', '/', '\\', '_', ' '])
    } else {
        line
    }
}

/// The first word and the hash in the first line of a commit, as Git, `git format-patch` and Mercurial write it.
fn commit_in(line: &str) -> Option<(&'static str, &str)> {
    let text = after_node(line)?;
    let words = ["commit ", "Commit: ", "From ", "changeset: "];
    let (word, rest) = words.into_iter().find_map(|word| Some((word, text.strip_prefix(word)?)))?;
    let hash = rest.trim_start().split(' ').next()?.rsplit(':').next()?.trim_matches('\'');
    // A message in a patch is not indented, and may start a line in the same way.
    (is_hash(hash) && (word != "From " || rest.ends_with(" 2001"))).then_some((word, hash))
}

/// The hash that starts a line, as from `git log --oneline`, and the rest.
fn one_line_commit(line: &str) -> Option<(&str, &str)> {
    let text = after_node(line)?;
    Some(text.split_once([' ', '\t', '|']).unwrap_or((text, ""))).filter(|(hash, _)| is_hash(hash))
}

/// `line` without its graph, unless the graph shows that no commit starts there.
fn after_node(line: &str) -> Option<&str> {
    let text = without_graph(line);
    let graph = &line[..line.len() - text.len()];
    (graph.is_empty() || graph.contains('*') && !graph.contains("    ")).then_some(text)
}

fn is_hash(word: &str) -> bool {
    word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Such lines, as from `git log --oneline` and `git blame`, are their own outline.
fn is_one_line_commit(line: &str) -> bool {
    let has_letters = |hash: &str| hash.len() <= 40 && hash.contains(char::is_lowercase);
    without_graph(line)
        .trim_start_matches('^')
        .split_once(' ')
        .is_some_and(|(hash, _)| is_hash(hash) && has_letters(hash))
}

fn is_commit_field(line: &str) -> bool {
    let name = without_graph(line).split_once(':').map_or("", |(name, _)| name);
    matches!(
        name,
        "Author"
            | "AuthorDate"
            | "Commit"
            | "CommitDate"
            | "Date"
            | "Merge"
            | "From"
            | "gpg"
            | "user"
            | "date"
            | "parent"
            | "tag"
            | "branch"
            | "bookmark"
            | "files"
    )
}

/// The file whose lines are being counted.
struct ChangedFile {
    entry: Option<usize>,
    added: usize,
    removed: usize,
    /// Such as `new` or `binary`.
    state: &'static str,
    /// Whether its `+++` line has been seen.
    is_named: bool,
    /// Whether a hunk was not as long as it said, as in a diff of words. Its counts are then unknown.
    is_irregular: bool,
}

/// Returns what to call the entries, if they are files alone.
pub(super) fn scan<'t>(lines: impl Iterator<Item = TextLine<'t>>, outline: &mut Landmarks) -> Option<String> {
    let (mut lines, mut hunks) = (lines.peekable(), Hunks::default());
    let mut scanner = ChangeScanner::default();
    while let Some(whole) = lines.next() {
        let line = TextLine { text: scanner.without_margin(whole.text), ..whole };
        if let Some(file) = scanner.file.as_mut() {
            let was_open = hunks.is_open();
            if let Some(change) = hunks.take(line) {
                file.added += usize::from(change == b'+');
                file.removed += usize::from(change == b'-');
                continue;
            }
            file.is_irregular |= was_open;
        }
        let new_name = lines.peek().and_then(|next| scanner.without_margin(next.text).strip_prefix("+++ "));
        match line.text.strip_prefix("--- ").zip(new_name) {
            Some((old, new)) => {
                lines.next();
                scanner.names(line.index, old, new, outline);
            }
            None => scanner.header(whole, line.text, outline),
        }
    }
    scanner.close_file(outline);
    hunks.add_odd_ones(outline);
    scanner.style.is_none().then(|| "Files, with the lines added and removed".to_owned())
}

/// Follows the lines outside hunks.
#[derive(Default)]
struct ChangeScanner<'t> {
    /// The word that starts each commit, which is empty if the hash does. `None` before the first commit.
    style: Option<&'static str>,
    commit: Option<usize>,
    wants_subject: bool,
    /// A commit of one line, which needs an entry only if a diff follows it.
    pending: Option<(usize, &'t str, &'t str)>,
    file: Option<ChangedFile>,
    has_graph: bool,
    /// The width of the graph beside the present diff.
    margin: usize,
}

impl<'t> ChangeScanner<'t> {
    fn without_margin(&self, line: &'t str) -> &'t str {
        let width = self.margin.min(line.len());
        if line.bytes().take(width).all(|byte| b"|/\\_ ".contains(&byte)) { &line[width..] } else { line }
    }

    /// `text` is `line` without the margin.
    fn header(&mut self, line: TextLine<'t>, text: &'t str, outline: &mut Landmarks) {
        let inner = if self.has_graph { line.text.trim_start_matches(['|', '/', '\\', '_', ' ']) } else { line.text };
        let is_style = |word: &str| self.style.is_none_or(|style| style == word);
        // In a diff without context, a hunk may start with a line such as `205a291`.
        let may_be_one_line = self.style.map_or(self.file.is_none(), str::is_empty);
        if let Some((word, hash)) = commit_in(line.text).filter(|(word, _)| is_style(word)) {
            self.close_file(outline);
            self.commit = outline.add_owner(line.index, TOP, None, &hash[..hash.len().min(HASH_DIGITS)]);
            (self.style, self.wants_subject, self.pending) = (Some(word), true, None);
            self.has_graph |= line.text.starts_with(['*', '|']);
        } else if let Some((hash, subject)) = one_line_commit(line.text).filter(|_| may_be_one_line) {
            self.close_file(outline);
            (self.style, self.pending) = (Some(""), Some((line.index, hash, subject)));
            self.has_graph |= line.text.starts_with(['*', '|']);
        } else if let Some(names) = ["diff --git ", "diff --cc "].iter().find_map(|start| inner.strip_prefix(start)) {
            self.open_file(line.index, path_in(names), outline);
            self.margin = line.text.len() - inner.len();
        } else if text.starts_with("diff -") && self.style != Some("From ") {
            let names: Vec<_> = text.split(' ').skip(1).filter(|word| !word.starts_with('-')).collect();
            self.open_file(line.index, if let [_, new] = names[..] { new } else { text }, outline);
        } else if self.style.is_none() && (text.starts_with("Only in ") || text.starts_with("Files ")) {
            self.open_file(line.index, text, outline);
        } else if let Some(file) = self.file.as_mut() {
            let states = [
                ("new file", "new"),
                ("deleted file", "deleted"),
                ("rename to", "renamed"),
                ("Binary files /dev", "binary"),
                ("Binary files a/", "binary"),
            ];
            file.state =
                states.iter().find(|(start, _)| text.starts_with(start)).map_or(file.state, |(_, state)| state);
            // A diff without context marks its lines so.
            file.added += usize::from(!file.is_named && text.starts_with('>'));
            file.removed += usize::from(!file.is_named && text.starts_with('<'));
        } else if self.wants_subject && !is_commit_field(line.text) {
            let text = without_graph(line.text);
            let named = ["Subject:", "summary:", "Message:"].iter().find_map(|name| text.strip_prefix(name));
            // The headers of a mail may go on in further lines.
            let subject = named.or((self.style != Some("From ")).then_some(text)).unwrap_or_default().trim();
            if let Some(entry) = self.commit.filter(|_| !subject.is_empty()) {
                outline.entries[entry].text += &format!(" {}", clipped(subject, MAX_SUBJECT_BYTES));
                self.wants_subject = false;
            }
        }
    }

    /// Takes the names in a pair of `---` and `+++` lines.
    fn names(&mut self, line: usize, old: &str, new: &str, outline: &mut Landmarks) {
        if self.file.as_ref().is_none_or(|file| file.is_named) {
            let new = new.strip_prefix("b/").filter(|_| old.starts_with(['a', '/'])).unwrap_or(new);
            let name = if new.starts_with("/dev/null") { old } else { new };
            self.open_file(line, name.split('\t').next().unwrap_or_default(), outline);
        }
        self.file.iter_mut().for_each(|file| file.is_named = true);
    }

    fn open_file(&mut self, line: usize, name: &str, outline: &mut Landmarks) {
        self.close_file(outline);
        if let Some((line, hash, subject)) = self.pending.take() {
            let text =
                format!("{} {}", &hash[..hash.len().min(HASH_DIGITS)], clipped(subject.trim(), MAX_SUBJECT_BYTES));
            self.commit = outline.add_owner(line, TOP, None, text.trim_end());
        }
        let rank = TOP + usize::from(self.style.is_some());
        let entry = outline.add_owner(line, rank, self.commit, &clipped(name, MAX_PATH_BYTES));
        self.file = Some(ChangedFile { entry, added: 0, removed: 0, state: "", is_named: false, is_irregular: false });
        self.wants_subject = false;
    }

    fn close_file(&mut self, outline: &mut Landmarks) {
        self.margin = 0;
        if let Some(ChangedFile { entry: Some(entry), added, removed, state, is_irregular, .. }) = self.file.take() {
            let counts =
                if is_irregular || added + removed == 0 { String::new() } else { format!(" +{added} -{removed}") };
            outline.entries[entry].text += format!("{counts} {state}").trim_end();
        }
    }
}

/// The new path in `a/old b/new`. A path may hold spaces, but the two are mostly the same.
fn path_in(names: &str) -> &str {
    let halves = names.split_at_checked(names.len() / 2).and_then(|(old, new)| Some((old, new.strip_prefix(' ')?)));
    match halves {
        Some((old, new)) if old == new => new,
        Some((old, new)) if old.get(1..).is_some_and(|path| path.starts_with('/') && new.get(1..) == Some(path)) => {
            &new[2..]
        }
        _ => names
            .rsplit_once(" b/")
            .or_else(|| names.rsplit_once(" \"b/"))
            .map_or(names, |(_, new)| new.trim_end_matches('"')),
    }
}

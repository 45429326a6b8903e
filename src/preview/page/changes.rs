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
    (has_hunks || near_start(&|line| line.starts_with("diff --git "))) && sample.share(is_diff_line) >= 0.8
        || starts_with_commit && near_start(&|line| is_commit_field(line) || line.contains("Author:"))
        || sample.share(is_one_line_commit) >= 0.7
}

/// `line` without the graph that `git log --graph` draws.
fn without_graph(line: &str) -> &str {
    if line.starts_with(['*', '|', '/', '\\']) {
        line.trim_start_matches(['*', '|', '/', '\\', '_', ' '])
    } else {
        line
    }
}

/// The hash in the first line of a commit, as Git, `git format-patch` and Mercurial write it.
fn commit_in(line: &str) -> Option<&str> {
    let line = without_graph(line);
    let rest = ["commit ", "Commit: ", "From ", "changeset: "].iter().find_map(|word| line.strip_prefix(word))?;
    let hash = rest.trim_start().split(' ').next()?.rsplit(':').next()?.trim_matches('\'');
    is_hash(hash).then_some(hash)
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
}

/// Returns what to call the entries, if they are files alone.
pub(super) fn scan<'t>(lines: impl Iterator<Item = TextLine<'t>>, outline: &mut Landmarks) -> Option<String> {
    let (mut lines, mut hunks) = (lines.peekable(), Hunks::default());
    let (mut file, mut commit, mut wants_subject, mut has_commits) = (None::<ChangedFile>, None, false, false);
    while let Some(line) = lines.next() {
        let text = line.text;
        if let Some(file) = file.as_mut()
            && let Some(change) = hunks.take(line)
        {
            file.added += usize::from(change == b'+');
            file.removed += usize::from(change == b'-');
            continue;
        }
        let new_name = lines.peek().and_then(|next| next.text.strip_prefix("+++ "));
        let old_name = text.strip_prefix("--- ").filter(|_| new_name.is_some());
        let rank = TOP + usize::from(has_commits);
        if let Some(hash) = commit_in(text) {
            close(file.take(), outline);
            commit = outline.add_owner(line.index, TOP, None, &hash[..hash.len().min(HASH_DIGITS)]);
            (wants_subject, has_commits) = (true, true);
        } else if let Some(names) = ["diff --git ", "diff --cc "].iter().find_map(|start| text.strip_prefix(start)) {
            close(file.take(), outline);
            let entry = outline.add_owner(line.index, rank, commit, &clipped(path_in(names), MAX_PATH_BYTES));
            (file, wants_subject) =
                (Some(ChangedFile { entry, added: 0, removed: 0, state: "", is_named: false }), false);
        } else if let Some((old, new)) = old_name.zip(new_name) {
            lines.next();
            if file.as_ref().is_none_or(|file| file.is_named) {
                close(file.take(), outline);
                let new = new.strip_prefix("b/").filter(|_| old.starts_with(['a', '/'])).unwrap_or(new);
                let name = if new.starts_with("/dev/null") { old } else { new }.split('\t').next().unwrap_or_default();
                let entry = outline.add_owner(line.index, rank, commit, &clipped(name, MAX_PATH_BYTES));
                file = Some(ChangedFile { entry, added: 0, removed: 0, state: "", is_named: true });
            }
            file.iter_mut().for_each(|file| file.is_named = true);
        } else if let Some(file) = file.as_mut() {
            let states = [
                ("new file", "new"),
                ("deleted file", "deleted"),
                ("rename to", "renamed"),
                ("Binary files", "binary"),
            ];
            file.state =
                states.iter().find(|(start, _)| text.starts_with(start)).map_or(file.state, |(_, state)| state);
        } else if wants_subject && !is_commit_field(text) && !without_graph(text).trim().is_empty() {
            let subject = without_graph(text);
            let subject = ["Subject:", "summary:", "Message:"]
                .iter()
                .find_map(|name| subject.strip_prefix(name))
                .unwrap_or(subject);
            commit.iter().for_each(|&entry| {
                outline.entries[entry].text += &format!(" {}", clipped(subject.trim(), MAX_SUBJECT_BYTES))
            });
            wants_subject = false;
        }
    }
    close(file, outline);
    hunks.add_odd_ones(outline);
    (!has_commits).then(|| "Files, with the lines added and removed".to_owned())
}

fn close(file: Option<ChangedFile>, outline: &mut Landmarks) {
    if let Some(ChangedFile { entry: Some(entry), added, removed, state, .. }) = file {
        let counts = if state == "binary" { String::new() } else { format!(" +{added} -{removed}") };
        outline.entries[entry].text += format!("{counts} {state}").trim_end();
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

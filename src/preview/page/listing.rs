//! The landmarks of search results and of lists of paths: files and folders, with their counts.

use rustc_hash::FxHashMap;

use super::outline::{Landmarks, TOP, TextLine};
use crate::preview::sample::Sample;

const MAX_PATH_BYTES: usize = 300;
/// Folders are counted down to this level.
const MAX_LEVELS: usize = 16;
const MAX_FOLDERS: usize = 200_000;
/// A start that all folders share is named once if it is longer than this.
const SHORT_ROOT_BYTES: usize = 12;

pub(super) fn are_matches(sample: &Sample) -> bool {
    let mut files: Vec<_> = sample.spread.iter().filter_map(|line| file_of_match(line)).collect();
    let share = files.len() as f32 / sample.spread.len().max(1) as f32;
    files.dedup();
    // The lines around a match start with the file too, and `--` stands between groups.
    let is_around = |line: &str| line == "--" || files.iter().any(|file| line.starts_with(file));
    (files.len() > 1 || share >= 0.95) && share >= 0.1 && sample.reaches(0.8, is_around)
        || sample.start.iter().take(4).any(|line| is_path(line.trim_start_matches("File: ").trim_end_matches(':')))
            && sample.reaches(0.9, |line| is_numbered(line) || line == "--" || is_path(line))
            && sample.reaches(0.4, is_numbered)
}

pub(super) fn are_paths(sample: &Sample) -> bool {
    sample.reaches(0.9, |line| path_in(line).is_some()) && sample.reaches(0.5, |line| line.contains(['/', '\\']))
}

fn is_path(text: &str) -> bool {
    let is_odd = |byte: u8| matches!(byte, b'"' | b'<' | b'>' | b'|' | b'*' | b';' | b'\t' | b'{');
    (1..=MAX_PATH_BYTES).contains(&text.len())
        && !text.starts_with([' ', '-'])
        && !text.bytes().any(is_odd)
        && text.bytes().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii())
        && !text.as_bytes().get(2..).is_some_and(|rest| rest.contains(&b':'))
        && !is_numbered(text)
        && text.split(' ').nth(3).is_none()
}

/// The path in a line that may start with a status or a size, as from `git status --short` or `du`.
fn path_in(line: &str) -> Option<&str> {
    let labelled = line.trim_start().split_once(['\t', ' ']);
    let is_label = |label: &str| {
        label.len() <= 2
            || label.starts_with('[')
            || label.starts_with(|first: char| first.is_ascii_digit())
                && label.len() <= 10
                && !label.contains(['/', '-'])
    };
    let path = labelled.filter(|(label, _)| is_label(label)).map_or(line, |(_, path)| path.trim_start());
    let is_address = path.starts_with("http") && path.contains("://") && !path.contains(' ');
    (is_address || is_path(path) && path.split(['/', '\\']).next().is_some_and(|first| !first.contains(' ')))
        .then_some(path)
}

/// Whether it is a match or a line around one, below the name of its file.
fn is_numbered(line: &str) -> bool {
    let rest = line.trim_start();
    let rest = rest.strip_prefix("Line ").unwrap_or(rest);
    let after = rest.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let is_time_or_date = matches!(after.as_bytes(), [mark, b'0'..=b'9', b'0'..=b'9', next, ..] if mark == next);
    after.len() < rest.len() && after.starts_with([':', '-']) && !is_time_or_date
}

/// The file in `path:12:text` or `path:text`.
fn file_of_match(line: &str) -> Option<&str> {
    let drive = if matches!(line.as_bytes(), [_, b':', b'\\' | b'/', ..]) { 2 } else { 0 };
    let (path, rest) = line.split_at(drive + memchr::memchr(b':', &line.as_bytes()[drive..])?);
    let has_extension = path.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    let is_file = (has_extension || path.contains(['/', '\\']))
        && !rest.starts_with("://")
        && !rest.starts_with("::")
        && rest.len() > 1;
    // A colon in a line around a match is no separator.
    let is_context = || {
        path.split('-')
            .skip(1)
            .zip(path.split('-').skip(2))
            .any(|(number, _)| !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit()))
    };
    (is_file && is_path(path) && (is_numbered(&rest[1..]) || !path.contains([' ', '(', '=']) && !is_context()))
        .then_some(path)
}

/// Returns what to call the entries.
pub(super) fn scan_matches<'t>(lines: impl Iterator<Item = TextLine<'t>>, outline: &mut Landmarks) -> String {
    let (mut lines, mut counts) = (lines.peekable(), Vec::<(Option<usize>, usize)>::new());
    let (mut known, mut current, mut is_headed) = (FxHashMap::default(), ("", 0), false);
    while let Some(TextLine { index, text }) = lines.next() {
        let heading = text.strip_prefix("File: ").unwrap_or(text).trim_end_matches(':');
        if is_headed && is_numbered(text) {
            counts[current.1].1 +=
                usize::from(text.trim_start_matches(|letter: char| !matches!(letter, ':' | '-')).starts_with(':'));
        } else if !is_headed
            && !current.0.is_empty()
            && text.strip_prefix(current.0).is_some_and(|rest| rest.starts_with(':'))
        {
            counts[current.1].1 += 1;
        } else if let Some(file) = file_of_match(text) {
            if known.len() >= MAX_FOLDERS && !known.contains_key(file) {
                outline.is_partial = true;
                continue;
            }
            let place = *known.entry(file).or_insert_with(|| {
                counts.push((outline.add(index, TOP, || file.to_owned()), 0));
                counts.len() - 1
            });
            (current, is_headed) = ((file, place), false);
            counts[place].1 += 1;
        } else if lines.peek().is_some_and(|next| is_numbered(next.text)) && is_path(heading) {
            counts.push((outline.add_owner(index, TOP, None, heading), 0));
            (current, is_headed) = ((heading, counts.len() - 1), true);
        }
    }
    add_counts(&counts, outline);
    "Files, with their matching lines".to_owned()
}

/// Returns what to call the entries.
pub(super) fn scan_paths<'t>(lines: impl Iterator<Item = TextLine<'t>>, outline: &mut Landmarks) -> String {
    // Each folder with its first line, its level and the paths below it.
    let (mut folders, mut known) = (Vec::<(&str, usize, usize, usize)>::new(), FxHashMap::default());
    let (mut open, mut total) = (Vec::<usize>::new(), 0);
    for line in lines {
        let Some(path) = path_in(line.text) else { continue };
        total += usize::from(path.contains(['/', '\\']));
        while open.pop_if(|&mut place| !path.starts_with(folders[place].0)).is_some() {}
        let from = open.last().map_or(0, |&place| folders[place].0.len());
        for at in memchr::memchr2_iter(b'/', b'\\', &path.as_bytes()[from..]).take(MAX_LEVELS - open.len()) {
            let folder = &path[..=from + at];
            if folders.len() >= MAX_FOLDERS && !known.contains_key(folder) {
                outline.is_partial = true;
                break;
            }
            open.push(*known.entry(folder).or_insert_with(|| {
                folders.push((folder, line.index, open.len(), 0));
                folders.len() - 1
            }));
        }
        open.iter().for_each(|&place| folders[place].3 += usize::from(folders[place].0.len() < path.len()));
    }
    // A listing may start with the root itself, without a last slash.
    let roots =
        folders.iter().take_while(|(.., count)| count + 1 >= total).count().min(folders.len().saturating_sub(1));
    let root = folders[..roots]
        .last()
        .map(|(root, ..)| *root)
        .filter(|root| root.len() > SHORT_ROOT_BYTES)
        .unwrap_or_default();
    let entry = |&(folder, line, level, count): &(&str, usize, usize, usize)| {
        let name = || {
            folder.strip_prefix(root).filter(|_| !root.is_empty()).map_or(folder.to_owned(), |rest| format!("…/{rest}"))
        };
        (outline.add(line, TOP + level.saturating_sub(roots), name), count)
    };
    let counts: Vec<_> = folders[roots..].iter().map(entry).collect();
    add_counts(&counts, outline);
    format!("Folders{}{root}, with the paths below each", if root.is_empty() { "" } else { " in " })
}

fn add_counts(counts: &[(Option<usize>, usize)], outline: &mut Landmarks) {
    for (entry, count) in counts.iter().filter_map(|&(entry, count)| Some((entry?, count))) {
        outline.entries[entry].text += &format!(" ({count})");
    }
}

//! The landmarks of a web page's accessibility tree: dialogs, controls, headings and links, each with its reference.

use rustc_hash::FxHashSet;

use super::outline::{Landmarks, TOP, TextLine, clipped, indent};
use crate::preview::sample::Sample;

const MAX_NAME_BYTES: usize = 32;
const MAX_KNOWN: usize = 100_000;
/// The rank of a control that has no name, or the role and name of an earlier one.
const REPEAT: usize = TOP + 4;

/// One element, as in `- button "Save" [ref=e7]` or `uid=1_7 button "Save"`.
struct Element<'t> {
    role: &'t str,
    rank: usize,
    name: &'t str,
    reference: &'t str,
}

impl<'t> Element<'t> {
    fn of(line: &'t str) -> Option<Self> {
        let line = line.trim_ascii_start();
        let (uid, rest) = match line.strip_prefix("- ") {
            Some(rest) => ("", rest.trim_start_matches('\'')),
            None => line.split_once(' ').filter(|(uid, _)| uid.starts_with("uid="))?,
        };
        let (role, rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_alphabetic).count());
        let rank = rank_of(role)?;
        let quoted = rest.strip_prefix(" \"").unwrap_or_default();
        let end = quoted.match_indices('"').map(|(at, _)| at).find(|&at| !quoted[..at].ends_with('\\'));
        let (name, after) = end.map_or(("", rest), |end| quoted.split_at(end));
        let own = after.find("[ref=").and_then(|at| after[at + 1..].split(']').next());
        Some(Self { role, rank, name, reference: own.unwrap_or(uid) })
    }

    fn entry(&self, in_dialog: bool) -> String {
        let parts = [self.role, &clipped(self.name.trim(), MAX_NAME_BYTES), self.reference];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        format!("{}{}", if in_dialog { "  " } else { "" }, parts.join(" "))
    }
}

fn rank_of(role: &str) -> Option<usize> {
    match role {
        "dialog" | "alertdialog" => Some(TOP),
        "button" | "textbox" | "searchbox" | "checkbox" | "radio" | "combobox" | "listbox" | "slider"
        | "spinbutton" | "switch" | "tab" | "menuitem" | "menuitemcheckbox" | "menuitemradio" | "treeitem"
        | "alert" => Some(TOP + 1),
        "heading" => Some(TOP + 2),
        "link" => Some(TOP + 3),
        _ => None,
    }
}

pub(super) fn is_likely(sample: &Sample) -> bool {
    let has_reference = |line: &str| {
        let line = line.trim_start();
        line.starts_with("- ") && line.contains("[ref=") || line.starts_with("uid=") && line.contains(" \"")
    };
    sample.reaches(0.15, has_reference)
        || sample.reaches(0.15, |line| Element::of(line).is_some_and(|element| !element.name.is_empty()))
}

pub(super) fn scan<'t>(lines: impl Iterator<Item = TextLine<'t>>, outline: &mut Landmarks) {
    let (mut known, mut dialog) = (FxHashSet::default(), None::<(usize, Option<usize>)>);
    let mut unnamed = None::<(TextLine<'t>, Element<'t>)>;
    for line @ TextLine { index, text } in lines {
        dialog = dialog.filter(|&(outer, _)| indent(text) > outer);
        unnamed = unnamed.filter(|(outer, _)| indent(text) > indent(outer.text));
        let Some(element) = Element::of(text) else {
            // A link without a name is known by the first text inside it.
            let inner = text.split_once("]: ").or_else(|| text.split_once("- text: "));
            if let Some(((_, name), (outer, link))) = inner.and_then(|inner| Some((inner, unnamed.take()?))) {
                outline.add(outer.index, REPEAT, || Element { name, ..link }.entry(false));
            }
            continue;
        };
        if element.role == "link" && element.name.is_empty() && dialog.is_none() {
            unnamed = Some((line, element));
            continue;
        }
        // A field is worth finding even without a name.
        let is_field = element.role.ends_with("box") && element.role != "checkbox";
        let is_new = !element.name.is_empty() && known.len() < MAX_KNOWN && known.insert((element.role, element.name));
        let rank = match () {
            () if dialog.is_some() || element.rank == TOP => TOP,
            () if is_new || is_field && element.name.is_empty() => element.rank,
            () => REPEAT,
        };
        let entry = outline.add(index, rank, || element.entry(dialog.is_some()));
        match (dialog, entry) {
            (Some((_, owner)), Some(entry)) => outline.entries[entry].owner = owner,
            (None, _) if rank == TOP => dialog = Some((indent(text), entry)),
            _ => {}
        }
    }
}

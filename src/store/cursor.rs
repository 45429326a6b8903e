//! Paging cursors. A cut one is no use, and a lost one ends the paging.

use crate::json::Json;

/// How many objects deep a cursor is looked for.
const MAX_DEPTH: usize = 6;
/// With more than this, they are fields of rows and not the cursors of a page.
const MAX_HOLDERS: usize = 8;

const WORDS: [&str; 10] = [
    "cursor",
    "continuation",
    "pagetoken",
    "page_token",
    "resumetoken",
    "resume_token",
    "pageinfo",
    "page_info",
    "pagination",
    "scroll_id",
];
/// Prose goes by these names too.
const VAGUE_NAMES: [&str; 4] = ["after", "before", "marker", "@odata.nextLink"];

/// Whether a member is a cursor, or an object that tells of the paging.
pub(crate) fn is_cursor(key: &str, value: &Json<'_>) -> bool {
    let has = |word: &str| key.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()));
    let is_vague = VAGUE_NAMES.iter().any(|name| name.eq_ignore_ascii_case(key))
        || key.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("next"));
    let lacks = |marks: &[char]| value.as_str().is_none_or(|text| !text.contains(marks));
    key.len() <= 32 && (is_vague && lacks(&[' ', '\n']) || WORDS.into_iter().any(has) && lacks(&['\n']))
}

/// The members of `object` that are or hold cursors, each with the bytes that its value needs for them.
pub(crate) fn holders(object: &Json<'_>) -> Vec<(usize, usize)> {
    holders_within(object, MAX_DEPTH)
}

/// The bytes of `object` with nothing but its cursors; 0 if it has none.
pub(crate) fn needed_bytes(object: &Json<'_>) -> usize {
    needed_within(object, MAX_DEPTH)
}

fn holders_within(object: &Json<'_>, depth: usize) -> Vec<(usize, usize)> {
    let (mut own, mut nested) = (Vec::new(), Vec::new());
    for (index, (key, value)) in object.members().iter().enumerate() {
        let inside = depth.checked_sub(1).map_or(0, |depth| needed_within(value, depth));
        if is_cursor(key.as_str(), value) {
            own.push((index, if value.levels() == 0 { value.bytes() } else { inside.max(2) }));
        } else if inside > 0 {
            nested.push((index, inside));
        }
    }
    if nested.len() <= MAX_HOLDERS {
        own.append(&mut nested);
    }
    own
}

fn needed_within(object: &Json<'_>, depth: usize) -> usize {
    let member = |&(index, bytes): &(usize, usize)| object.members()[index].0.compact_len() + 2 + bytes;
    let members: usize = holders_within(object, depth).iter().map(member).sum();
    members + usize::from(members > 0)
}

//! The lines that differ from the ordinary run of a log only in a number.

use crate::preview::pattern::pattern;

use super::templates::Groups;
use crate::store::lines::{Line, WINDOW, line_around, line_breaks};

/// A template needs so many lines before one of them can stand out.
const USUAL_LINES: usize = 50;
/// A number stands out with so many more digits than any other line of the template has.
const MORE_DIGITS: usize = 2;
/// With more matches than this, they are usual, or numbers of another kind.
const MAX_STATUSES: usize = 24;

pattern! {
    REQUEST = r"(?-u:\b)(?:GET|POST|PUT|DELETE|HTTP|status)(?-u:\b)"
}
pattern! {
    BAD_STATUS = r"(?m)[ =](?:40[0-9]|429|50[0-4])(?:[ ,]|$)"
}

/// For each common template, the line whose numbers are far longer than those of all others.
pub(super) fn outlying(groups: &Groups) -> Vec<Line> {
    let mut widest = vec![(0, 0, None); groups.templates.len()];
    for shape in &groups.shapes {
        let (most, next, line) = &mut widest[shape.template];
        *next = (*next).max(shape.digits[1]).max(shape.digits[0].min(*most));
        if shape.digits[0] > *most {
            (*most, *line) = (shape.digits[0], Some(&shape.widest));
        }
    }
    let common = widest.into_iter().zip(&groups.templates).filter(|(_, template)| template.lines >= USUAL_LINES);
    common.filter_map(|((most, next, line), _)| line.filter(|_| most >= next + MORE_DIGITS).cloned()).collect()
}

/// In a log of requests, the few that were answered with an error's status.
pub(super) fn bad_statuses<'l>(text: &str, mut common: impl Iterator<Item = &'l Line>) -> Vec<Line> {
    if !common.any(|line| REQUEST.is_match(&text[line.span.clone()])) {
        return Vec::new();
    }
    let marks: Vec<usize> = BAD_STATUS.find_iter(text).take(MAX_STATUSES + 1).map(|found| found.start()).collect();
    let (mut counted, mut index) = (0, 0);
    let line = |&mark: &usize| {
        index += line_breaks(&text[std::mem::replace(&mut counted, mark)..mark]);
        Line { span: line_around(text, mark, WINDOW), index }
    };
    marks.iter().filter(|_| marks.len() <= MAX_STATUSES).map(line).collect()
}

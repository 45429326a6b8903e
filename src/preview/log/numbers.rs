//! The lines that differ from the ordinary run of a log only in a number.

use std::sync::LazyLock;

use regex::Regex;

use super::templates::Survey;
use super::{Pattern, matches};
use crate::store::lines::{Line, WINDOW, line_around, line_breaks};

/// A template needs so many lines before one of them can stand out.
const USUAL_LINES: usize = 50;
/// A number stands out with so many more digits than any other line of the template has.
const MORE_DIGITS: usize = 2;
/// With more matches than this, they are usual, or numbers of another kind.
const MOST_STATUSES: usize = 24;

static REQUEST: Pattern = LazyLock::new(|| Regex::new(r"(?-u:\b)(?:GET|POST|PUT|DELETE|HTTP|status)(?-u:\b)").ok());
static BAD_STATUS: Pattern = LazyLock::new(|| Regex::new(r"(?m)[ =](?:40[0-9]|429|50[0-4])(?:[ ,]|$)").ok());

/// For each common template, the line whose numbers are far longer than those of all others.
pub(super) fn outlying(survey: &Survey) -> Vec<Line> {
    let mut widest = vec![(0, 0, None); survey.templates.len()];
    for shape in &survey.shapes {
        let (most, next, line) = &mut widest[shape.template];
        *next = (*next).max(shape.digits[1]).max(shape.digits[0].min(*most));
        if shape.digits[0] > *most {
            (*most, *line) = (shape.digits[0], Some(&shape.widest));
        }
    }
    let common = widest.into_iter().zip(&survey.templates).filter(|(_, template)| template.lines >= USUAL_LINES);
    common.filter_map(|((most, next, line), _)| line.filter(|_| most >= next + MORE_DIGITS).cloned()).collect()
}

/// In a log of requests, the few that were answered with an error's status.
pub(super) fn bad_statuses(text: &str, common: &[(Line, usize)]) -> Vec<Line> {
    let has_requests = common.iter().any(|(line, _)| matches(&REQUEST, &text[line.span.clone()]));
    let Some(pattern) = has_requests.then(|| BAD_STATUS.as_ref()).flatten() else { return Vec::new() };
    let marks: Vec<usize> = pattern.find_iter(text).take(MOST_STATUSES + 1).map(|found| found.start()).collect();
    let (mut counted, mut index) = (0, 0);
    let line = |&mark: &usize| {
        index += line_breaks(&text[std::mem::replace(&mut counted, mark)..mark]);
        Line { span: line_around(text, mark, WINDOW), index }
    };
    marks.iter().filter(|_| marks.len() <= MOST_STATUSES).map(line).collect()
}

//! Restores the order of roles that a provider demands, where leaving turns out has broken it.

use super::form::bedrock;
use super::message::{Message, Role};
use crate::json::Json;

/// One message of a view, with its index in the log.
pub(super) type Written<'a> = (usize, Json<'a>);

pub(super) fn restore<'a>(log: &[Message<'a>], view: Vec<Written<'a>>) -> Vec<Written<'a>> {
    let (mut ordered, mut waiting): (Vec<Written<'a>>, Vec<Written<'a>>) = (Vec::new(), Vec::new());
    for (index, value) in view {
        let role = log[index].role;
        // Anthropic takes a system message within a conversation only before an answer. If its answer has left, it
        // waits for the next.
        if role == Role::System && stood_before_an_answer(log, index) {
            waiting.push((index, value));
            continue;
        } else if role != Role::User {
            ordered.append(&mut waiting);
        }
        // Bedrock refuses two messages of the user's in a row.
        match ordered.last_mut() {
            Some((last, earlier))
                if *last + 1 < index && [*last, index].iter().all(|&at| is_bedrock_user(&log[at])) =>
            {
                let blocks = [earlier.get_items("content"), value.get_items("content")].concat();
                *earlier = earlier.with("content", Json::array(blocks));
            }
            _ => ordered.push((index, value)),
        }
    }
    ordered.append(&mut waiting);
    ordered
}

fn stood_before_an_answer(log: &[Message<'_>], index: usize) -> bool {
    let (before, after) = log.split_at(index);
    let other_role = |message: &Message<'_>| Some(message.role).filter(|role| *role != Role::System);
    log[index].value.has("role")
        && before.iter().rev().find_map(other_role) == Some(Role::User)
        && after.iter().find_map(other_role) == Some(Role::Assistant)
}

fn is_bedrock_user(message: &Message<'_>) -> bool {
    message.role == Role::User && bedrock::is_message(&message.value)
}

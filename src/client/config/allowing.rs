//! Keeps the lists of allowed and denied tools true to what the proxy lists: its retrieval tool, and its aliases.

use super::document::Document;
use super::edit::literal;
use super::entry::entries;
use super::offer::{Action, Offer, Permission, tool_of};
use crate::client::Client;
use crate::rule_set::RuleSet;

/// The names that the proxy adds to those of a server.
pub struct AddedNames<'n> {
    /// The retrieval tool, or `None` when the proxy is taken out.
    pub retrieval: Option<String>,
    /// The alias of a tool, if it gets one.
    pub alias: &'n dyn Fn(&str) -> Option<String>,
    /// The server's own tools, where [`Offer::depends_on_names`]. `None` if they could not be listed.
    pub tools: Option<Vec<String>>,
}

/// A name that was put into a list or taken out of one.
pub struct ListEdit {
    pub name: String,
    pub list: &'static str,
    pub is_added: bool,
}

/// Makes the lists for the server at `index` hold the `new` names, in place of those that an earlier proxy with the
/// retrieval tool `old` needed. Gives `None` if the layout cannot be edited.
pub fn update(
    document: &mut Document,
    (index, client): (usize, Option<&'static Client>),
    old: Option<&str>,
    new: &AddedNames<'_>,
) -> Option<Vec<ListEdit>> {
    let before = document.clone();
    let entry = entries(&before).into_iter().nth(index)?;
    let (offer, mut edits) = (Offer::of(&before, &entry, client), Vec::new());
    for (list, is_allow_list) in [(&offer.allowed, true), (&offer.denied, false)] {
        let Some((key, items)) = list.as_ref().filter(|(_, items)| !items.iter().any(|item| item == "*")) else {
            continue;
        };
        let is_ours = |item: &str| {
            (is_allow_list && Some(item) == old)
                || (old.is_some() && items.iter().any(|own| RuleSet::is_alias(item, tool_of(own))))
        };
        let own = items.iter().filter(|item| !is_ours(item));
        let aliases = own.filter_map(|item| (new.alias)(tool_of(item)));
        let wanted: Vec<String> = new
            .retrieval
            .iter()
            .filter(|_| is_allow_list && !items.iter().all(|item| is_ours(item)))
            .cloned()
            .chain(aliases)
            .collect();
        let keys = [&entry.keys[..], &[*key]].concat();
        for name in items.iter().rev().filter(|item| is_ours(item) && !wanted.contains(item)) {
            let at = document.at(&keys)?.items().iter().rposition(|item| item.text() == Some(name))?;
            document.remove_item(&keys, at)?;
            edits.push(ListEdit { name: name.clone(), list: key, is_added: false });
        }
        for name in wanted.into_iter().filter(|name| !items.contains(name)) {
            document.push(&keys, &literal(&name))?;
            edits.push(ListEdit { name, list: key, is_added: true });
        }
    }
    update_rules(document, &offer, old, new, &mut edits)?;
    Some(edits)
}

/// Our rules go last, since the last match wins: first the retrieval tool's, and then one for each alias that would
/// be treated unlike its tool. An undo knows them by that order.
fn update_rules(
    document: &mut Document,
    offer: &Offer,
    old: Option<&str>,
    new: &AddedNames<'_>,
    edits: &mut Vec<ListEdit>,
) -> Option<()> {
    let Some(table) = offer.rules.last().map(|rule| rule.table) else { return Some(()) };
    let (prefix, mut users) = (offer.ruled_name(""), offer.clone());
    let old = old.map(|old| offer.ruled_name(old));
    let start = offer.rules.iter().position(|rule| Some(&rule.glob) == old.as_ref() && rule.action != Action::Deny);
    let is_alias = |rule: &&Permission| {
        let hash = rule.glob.strip_prefix(&prefix).and_then(|name| name.rsplit_once('_'));
        hash.is_some_and(|(_, hash)| hash.len() == 6 && hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
    };
    let present: Vec<Permission> = start.map_or_else(Vec::new, |start| {
        let count = 1 + offer.rules.iter().skip(start + 1).take_while(is_alias).count();
        users.rules.drain(start..start + count).collect()
    });

    // Without the server's own names, those in the rules are the best guess.
    let in_rules = users.rules.iter().filter_map(|rule| rule.glob.strip_prefix(&prefix));
    let guessed = in_rules.filter(|name| new.tools.is_none() && !name.contains(['*', '?']));
    let rule = |name: &str, action| Permission { table, glob: offer.ruled_name(name), action };
    let for_alias = |tool: &str| {
        let (alias, action) = ((new.alias)(tool)?, users.action(tool));
        (users.action(&alias) != action).then(|| rule(&alias, action))
    };
    let mut wanted: Vec<Permission> =
        new.tools.iter().flatten().map(String::as_str).chain(guessed).filter_map(for_alias).collect();
    if new.tools.is_none() {
        // A rule that denies an alias must not go only because the server does not start today.
        wanted.retain(|rule| present.iter().all(|old| old.glob != rule.glob));
        wanted.splice(..0, present.iter().skip(1).map(|old| Permission { table, ..old.clone() }));
    }
    if let Some(retrieval) = &new.retrieval {
        let action = users.action(retrieval);
        if users.rules.iter().any(|rule| rule.glob == offer.ruled_name(retrieval)) {
            // The user has ruled on the retrieval tool by name.
        } else if (action == Action::Deny && users.may_allow_any()) || !wanted.is_empty() {
            wanted.insert(0, rule(retrieval, if action == Action::Ask { action } else { Action::Allow }));
        }
    }
    wanted.retain(|rule| users.rules.iter().all(|own| own.glob != rule.glob));
    let is_in_force =
        wanted.is_empty() || new.retrieval.as_ref().is_none_or(|retrieval| offer.action(retrieval) != Action::Deny);
    if wanted == present && is_in_force {
        return Some(());
    }
    for rule in present.into_iter().rev() {
        document.remove(&[rule.table], &rule.glob)?;
        edits.push(ListEdit { name: rule.glob, list: rule.table, is_added: false });
    }
    let takes_booleans =
        document.at(&[table])?.members().iter().any(|rule| rule.node.text().is_none() && rule.node.scalar().is_some());
    for rule in wanted {
        let value =
            if takes_booleans { (rule.action != Action::Deny).to_string() } else { literal(rule.action.word()) };
        document.append(&[table], &rule.glob, &value)?;
        edits.push(ListEdit { name: rule.glob, list: table, is_added: true });
    }
    Some(())
}

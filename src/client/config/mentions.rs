//! The rules about a server's tools that `wrap` does not edit: those for one agent or one tool, and those in the
//! client's other files. They know nothing of an alias or of the retrieval tool, so `wrap` says what to add.

use std::path::PathBuf;

use super::allowing::AddedNames;
use super::document::{Document, Node};
use super::entry::{ENVIRONMENT_KEYS, Entry, HEADER_KEYS, LISTS};
use super::offer::{Action, Offer, tool_of};
use super::places::Place;

/// The keys of an entry whose lists and tables hold no names of tools, beside its variables and headers.
const LAUNCH_KEYS: [&str; 6] = ["command", "args", "env_vars", "env_http_headers", "oauth", "scopes"];

/// A name that a list or a table lacks, now that a server is behind the proxy.
#[derive(PartialEq, Eq)]
pub struct Missing {
    pub file: PathBuf,
    /// The dotted keys of the list or the table.
    pub keys: String,
    /// What to add there, in words.
    pub addition: String,
}

/// A client's files, with the one that `wrap` edits as it now stands.
pub struct Mentions<'m> {
    place: &'m Place,
    entry: &'m Entry<'m>,
    documents: Vec<Document>,
}

impl<'m> Mentions<'m> {
    pub fn new(place: &'m Place, entry: &'m Entry<'m>, own: &Document) -> Self {
        let others = place.other_files().into_iter().filter_map(|path| Document::read(&path).ok());
        Self { place, entry, documents: [own.clone()].into_iter().chain(others).collect() }
    }

    /// Whether only the names of the server's tools show if some pattern misses an alias.
    pub fn depend_on_names(&self) -> bool {
        self.pattern_tables().iter().any(|(_, _, offer)| offer.depends_on_names())
    }

    pub fn missing(&self, added: &AddedNames<'_>) -> Vec<Missing> {
        let (mut missing, tables) = (Vec::new(), self.pattern_tables());
        for (document, keys, offer) in &tables {
            let retrieval =
                added.retrieval.iter().filter(|tool| offer.action(tool) == Action::Deny && offer.may_allow_any());
            let aliases =
                added.tools.iter().flatten().filter_map(|tool| Some(((added.alias)(tool)?, offer.action(tool))));
            let wanted = retrieval.map(|tool| (tool.clone(), Action::Allow)).chain(aliases);
            missing.extend(wanted.filter(|(name, action)| offer.action(name) != *action).map(|(name, action)| {
                Missing {
                    file: document.path.clone(),
                    keys: keys.join("."),
                    addition: format!("a last rule \"{}\": \"{}\"", offer.ruled_name(&name), action.word()),
                }
            }));
        }
        for document in &self.documents {
            visit(&document.root, &mut Vec::new(), &mut |keys, holder| {
                if !tables.iter().any(|(ruled, at, _)| ruled.path == document.path && at == keys) {
                    let additions = self.lacking_aliases(keys, holder, added).into_iter();
                    missing.extend(additions.map(|addition| Missing {
                        file: document.path.clone(),
                        keys: keys.join("."),
                        addition,
                    }));
                }
            });
        }
        missing
    }

    /// Each of OpenCode's tables of patterns, with the rules that hold once it applies on top of the top-level ones.
    fn pattern_tables(&self) -> Vec<(&Document, Vec<&str>, Offer)> {
        let names = self.place.client.map_or(&[][..], |client| &client.tools.patterns);
        let (mut tables, mut for_all) = (Vec::new(), Offer::without_rules(self.entry.name));
        for document in &self.documents {
            visit(&document.root, &mut Vec::new(), &mut |keys, table| {
                if table.is_table() && names.iter().any(|name| keys.last() == Some(&name.as_str())) {
                    tables.push((document, keys.to_vec(), table));
                }
            });
        }
        tables.sort_by_key(|(_, keys, _)| keys.len());
        let offer = |(document, keys, table): (_, Vec<_>, _)| {
            let offer = for_all.and_then(table);
            if keys.len() == 1 {
                for_all = offer.clone();
            }
            (document, keys, offer)
        };
        tables.into_iter().map(offer).collect()
    }

    /// For each tool that `holder` names and whose alias it does not, the words that say so.
    fn lacking_aliases(&self, keys: &[&str], holder: &Node, added: &AddedNames<'_>) -> Vec<String> {
        let texts: Vec<&str> =
            holder.texts().chain(holder.members().iter().map(|member| member.key.as_str())).collect();
        let is_for_launch =
            |key: &&str| LAUNCH_KEYS.iter().chain(&ENVIRONMENT_KEYS).chain(&HEADER_KEYS).any(|own| own == key);
        let takes_bare_names = match keys.strip_prefix(&self.entry.keys[..]) {
            Some([key]) => !is_for_launch(key),
            Some(_) => false,
            None if keys.iter().any(|key| LISTS.contains(key)) => return Vec::new(),
            None => holder.is_list() && keys.iter().any(|key| key.to_lowercase().ends_with("tools")),
        };
        let prefix = self
            .place
            .client
            .and_then(|client| client.sent_name(Some(self.entry.name), ""))
            .filter(|prefix| !prefix.is_empty());
        let lacking = |text: &&str| {
            let prefixed = prefix.as_deref().and_then(|prefix| Some((prefix, tool_of(text).strip_prefix(prefix)?)));
            let (prefix, tool) = prefixed.or(takes_bare_names.then(|| ("", tool_of(text))))?;
            let alias = (added.alias)(tool).filter(|_| !tool.is_empty() && !tool.contains('*'))?;
            let name = format!("{prefix}{alias}");
            (!texts.contains(&name.as_str())).then(|| format!("\"{name}\" like \"{prefix}{tool}\", whose alias it is"))
        };
        texts.iter().filter_map(lacking).collect()
    }
}

/// Calls `each` for every list and table under `node`, with its keys.
fn visit<'d>(node: &'d Node, keys: &mut Vec<&'d str>, each: &mut dyn FnMut(&[&'d str], &'d Node)) {
    for member in node.members().iter().filter(|member| member.node.is_list() || member.node.is_table()) {
        keys.push(&member.key);
        each(keys, &member.node);
        visit(&member.node, keys, each);
        keys.pop();
    }
}

//! Turns the entry of a server at a URL into one that starts the proxy, and back.
//!
//! The URL and the values of headers may hold secrets, so they move into the entry's variables and never onto the
//! command line. Their literals move unchanged, so the client goes on filling in their placeholders.

use super::document::{Document, Node};
use super::edit::{literal, literals};
use super::entry::{ENVIRONMENT_KEYS, Entry, HEADER_KEYS, URL_KEYS, entries};
use super::placeholders::reference_to;
use crate::client::Client;

const URL_VARIABLE: &str = "SCHEMACAP_URL";
/// Holds what the new entry no longer shows of the old: the keys that it had, and its type.
pub(super) const UNDO_VARIABLE: &str = "SCHEMACAP_UNDO";
const TYPE_KEYS: [&str; 2] = ["type", "transport"];
const SIGN_IN_KEYS: [&str; 4] = ["oauth_resource", "scopes", "authProviderType", "headersHelper"];
/// Codex's keys for values that are in variables.
const BEARER: &str = "bearer_token_env_var";
const NAMED_HEADERS: &str = "env_http_headers";
const PASSED_VARIABLES: &str = "env_vars";

/// Why the proxy cannot stand before a server at a URL.
#[derive(Debug, thiserror::Error)]
pub enum Unreachable {
    #[error("it speaks the legacy HTTP+SSE transport")]
    Sse,
    #[error("its client signs in for it")]
    SignsIn,
}

pub fn check(entry: &Entry<'_>, client: Option<&Client>) -> Result<(), Unreachable> {
    match type_of(entry) {
        Some((_, "sse")) => Err(Unreachable::Sse),
        None if client.is_some_and(|client| client.files.untyped_url_is_sse) => Err(Unreachable::Sse),
        _ if entry.node.get("oauth").is_some() && entry.node.flag("oauth") != Some(false) => Err(Unreachable::SignsIn),
        _ if SIGN_IN_KEYS.iter().any(|key| entry.node.get(key).is_some()) => Err(Unreachable::SignsIn),
        _ => Ok(()),
    }
}

fn type_of<'d>(entry: &Entry<'d>) -> Option<(&'static str, &'d str)> {
    TYPE_KEYS.into_iter().find_map(|key| Some((key, entry.text(key)?)))
}

fn first_key(entry: &Entry<'_>, keys: &[&'static str]) -> Option<&'static str> {
    keys.iter().copied().find(|key| entry.node.get(key).is_some())
}

/// Makes the entry at `index` start `prefix`, followed by the flags that reach its URL. Gives those flags.
pub fn wrap(document: &mut Document, index: usize, prefix: &[String]) -> Option<Vec<String>> {
    let old = document.clone();
    let entry = entries(&old).into_iter().nth(index)?;
    let (keys, kind) = (&entry.keys[..], type_of(&entry));
    let is_opencode = kind.is_some_and(|(_, kind)| kind == "remote");
    let table = if is_opencode { "environment" } else { "env" };
    let (table_keys, has_table) = ([keys, &[table]].concat(), entry.node.get(table).is_some());
    let (url_key, header_key) = (first_key(&entry, &URL_KEYS)?, first_key(&entry, &HEADER_KEYS));
    let source = |node: &Node| old.source(node.span.clone()).to_owned();

    let headers = header_key.and_then(|key| entry.node.get(key)).map(Node::members).unwrap_or_default();
    let variable = |number: usize| format!("SCHEMACAP_HEADER_{number}");
    let mut target = vec!["--url-env".to_owned(), URL_VARIABLE.to_owned()];
    let written = headers.iter().zip(1..).map(|(header, number)| (header.key.as_str(), variable(number)));
    // Codex leaves out a header whose variable is not set, which a `?` tells the proxy to do.
    let named = entry.headers_from_variables();
    for (header, variable) in written.chain(named.iter().map(|(header, variable)| (*header, format!("{variable}?")))) {
        target.extend(["--header-env".to_owned(), format!("{header}={variable}")]);
    }
    target.extend(entry.text(BEARER).into_iter().flat_map(|variable| ["--bearer-env", variable]).map(str::to_owned));

    document.rename(keys, url_key, "command")?;
    document.set(keys, "command", if is_opencode { "[]" } else { "\"\"" })?;
    set_words(document, keys, &[prefix, &target].concat())?;
    if let Some((key, _)) = kind {
        document.set(keys, key, &literal(if is_opencode { "local" } else { "stdio" }))?;
    }

    let mut undo: Vec<String> = vec![url_key.to_owned()];
    undo.extend(kind.map(|(_, kind)| format!("type={kind}")));
    undo.extend(
        header_key
            .into_iter()
            .chain(first_key(&entry, &[table]))
            .chain(first_key(&entry, &["oauth"]))
            .map(str::to_owned),
    );
    let mut added = vec![(URL_VARIABLE, source(entry.node.get(url_key)?)), (UNDO_VARIABLE, literal(&undo.join(" ")))];
    match header_key {
        Some(key) if !has_table => {
            document.rename(keys, key, table)?;
            for (header, number) in headers.iter().zip(1..) {
                document.rename(&table_keys, &header.key, &variable(number))?;
            }
        }
        Some(key) => {
            document.remove(keys, key)?;
            for (header, number) in headers.iter().zip(1..) {
                document.append(&table_keys, &variable(number), &source(&header.node))?;
            }
        }
        None if has_table => {}
        None => {
            let whole = document.inline_table(&std::mem::take(&mut added));
            document.insert_after(keys, if is_opencode { "command" } else { "args" }, table, &whole)?;
        }
    }
    for (name, value) in added {
        document.append(&table_keys, name, &value)?;
    }

    // A client refuses these keys beside a command.
    for key in ["oauth", BEARER, NAMED_HEADERS].into_iter().filter(|key| entry.node.get(key).is_some()) {
        document.remove(keys, key)?;
    }
    let passed: Vec<&str> = named.iter().map(|(_, variable)| *variable).chain(entry.text(BEARER)).collect();
    if !passed.is_empty() {
        document.insert_after(keys, "args", PASSED_VARIABLES, &format!("[{}]", literals(&passed)))?;
    }
    Some(target)
}

/// Replaces the whole command line of the entry at `keys`.
pub fn set_words(document: &mut Document, keys: &[&str], words: &[String]) -> Option<()> {
    let (entry, (program, arguments)) = (document.at(keys)?, words.split_first()?);
    if entry.get("command")?.is_list() {
        return document.set(keys, "command", &format!("[{}]", literals(words)));
    }
    let (has_arguments, list) = (entry.get("args").is_some(), format!("[{}]", literals(arguments)));
    document.set(keys, "command", &literal(program))?;
    if has_arguments {
        document.set(keys, "args", &list)
    } else {
        document.insert_after(keys, "command", "args", &list)
    }
}

/// Turns the entry at `index` back into one at the URL that `target` describes. The entry may be written by hand.
pub fn restore(document: &mut Document, index: usize, target: &[(&str, &str)], client: Option<&Client>) -> Option<()> {
    let old = document.clone();
    let entry = entries(&old).into_iter().nth(index)?;
    let (keys, table) = (&entry.keys[..], first_key(&entry, &ENVIRONMENT_KEYS).unwrap_or("env"));
    let table_keys = [keys, &[table]].concat();
    let own = |variable: &str| entry.node.get(table)?.get(variable);
    let undo: Vec<&str> = own(UNDO_VARIABLE).and_then(Node::text).unwrap_or_default().split_whitespace().collect();
    // The literal for a variable's value: the entry's own, or else a reference for the client to fill in.
    let value = |variable: &str| match own(variable) {
        Some(node) => Some(old.source(node.span.clone()).to_owned()),
        None => reference_to(variable, client).map(|reference| literal(&reference)),
    };

    // Each header has its name, its literal, and the entry's variable that holds it.
    let (mut url, mut headers, mut named, mut bearer, mut used) =
        (None, Vec::new(), Vec::new(), None, vec![UNDO_VARIABLE]);
    for &(flag, given) in target {
        match (flag, given.split_once(if flag == "--header" { ':' } else { '=' })) {
            ("--url", _) => url = Some(literal(given)),
            ("--url-env", _) => {
                url = value(given);
                used.push(given);
            }
            ("--bearer-env", _) if old.is_toml() && own(given).is_none() => bearer = Some(given),
            ("--bearer-env", _) => {
                let token =
                    own(given).and_then(Node::text).map(str::to_owned).or_else(|| reference_to(given, client))?;
                headers.push(("Authorization", literal(&format!("Bearer {token}")), None));
                used.push(given);
            }
            ("--header", Some((name, text))) => headers.push((name.trim(), literal(text.trim()), None)),
            (_, Some((name, variable))) if old.is_toml() && own(variable).is_none() => {
                named.push((name, literal(variable.trim_end_matches('?'))))
            }
            (_, Some((name, variable))) => headers.push((name, value(variable)?, own(variable).map(|_| variable))),
            (_, None) => return None,
        }
    }

    let files = client.map(|client| &client.files);
    let url_key = undo.first().copied().or(files.and_then(|files| files.url_key.as_deref())).unwrap_or("url");
    for key in ["args", PASSED_VARIABLES].into_iter().filter(|key| entry.node.get(key).is_some()) {
        document.remove(keys, key)?;
    }
    document.set(keys, "command", &url?)?;
    document.rename(keys, "command", url_key)?;
    let kind =
        undo.iter().find_map(|word| word.strip_prefix("type=")).or(files.and_then(|files| files.url_type.as_deref()));
    match (type_of(&entry), kind) {
        (Some((key, _)), Some(kind)) => document.set(keys, key, &literal(kind))?,
        (Some(("transport", _)), None) => document.set(keys, "transport", &literal("streamable_http"))?,
        (Some((key, _)), None) => {
            document.set(keys, key, &literal(if entry.text("command").is_some() { "http" } else { "remote" }))?
        }
        // Claude Code and VS Code take an entry without a type for a command.
        (None, kind) if undo.is_empty() && url_key == "url" && !old.is_toml() => {
            document.insert_after(keys, url_key, "type", &literal(kind.unwrap_or("http")))?;
        }
        (None, _) => {}
    }

    let usual = if old.is_toml() { "http_headers" } else { "headers" };
    let header_key = HEADER_KEYS.into_iter().find(|key| undo.contains(key)).or((!headers.is_empty()).then_some(usual));
    let in_headers: Vec<&str> = headers.iter().filter_map(|(_, _, variable)| *variable).collect();
    let is_spent = !undo.contains(&table)
        && entry.variables().iter().all(|(name, _)| used.contains(name) || in_headers.contains(name));
    let is_renamed = is_spent && header_key.is_some() && in_headers.len() == headers.len();
    if is_spent && !is_renamed && entry.node.get(table).is_some() {
        document.remove(keys, table)?;
    } else {
        for (name, _) in entry.variables().into_iter().rev() {
            if used.contains(&name) || (!is_renamed && in_headers.contains(&name)) {
                document.remove(&table_keys, name)?;
            }
        }
    }
    match header_key {
        Some(key) if is_renamed => {
            for (name, _, variable) in &headers {
                document.rename(&table_keys, (*variable)?, name)?;
            }
            document.rename(keys, table, key)?;
        }
        Some(key) => {
            let members: Vec<_> = headers.into_iter().map(|(name, value, _)| (name, value)).collect();
            document.insert_after(keys, url_key, key, &old.inline_table(&members))?;
        }
        None => {}
    }
    let restored = [
        (NAMED_HEADERS, (!named.is_empty()).then(|| old.inline_table(&named))),
        (BEARER, bearer.map(literal)),
        ("oauth", undo.contains(&"oauth").then(|| "false".to_owned())),
    ];
    for (key, value) in restored.into_iter().filter_map(|(key, value)| Some((key, value?))) {
        document.insert_after(keys, url_key, key, &value)?;
    }
    Some(())
}

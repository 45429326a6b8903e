//! Which of our own variables a client would pass on to a server.

use std::sync::LazyLock;

use regex::Regex;

use super::document::Node;
use super::entry::Entry;
use crate::client::Client;

/// Private keys and certificates, URLs with a password, and the tokens of well-known services.
#[expect(clippy::unwrap_used, reason = "a test compiles this constant")]
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"-----BEGIN (?:[A-Z]+ )?(?:PRIVATE KEY|CERTIFICATE)|[a-z]+://[^\s:/]+:[^\s@/]+@",
        r"|(?:gh[pousr]|github_pat)_[0-9A-Za-z_]{36}|AIzaSy[0-9A-Za-z_-]{33}|AKIA[0-9A-Z]{16}",
        r"|eyJ[0-9A-Za-z_-]*\.[0-9A-Za-z_-]*\.|[rs]k_(?:live|test)_[0-9A-Za-z]{24}|xox[abpr]-[0-9A-Za-z-]+",
    ))
    .unwrap()
});

/// Our variables. One that is not Unicode is left out.
fn own() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
}

/// The variables that the entry itself asks for, as Codex's `env_vars` does.
pub(super) fn asked_for<'d>(client: Option<&Client>, entry: &Entry<'d>) -> Vec<&'d str> {
    let list = client.and_then(|client| entry.node.get(client.environment.more_under.as_ref()?));
    let items = list.map(Node::items).unwrap_or_default().iter();
    items.filter_map(|item| item.get("name").unwrap_or(item).text()).collect()
}

/// The variables of ours that the server of `entry` gets.
pub(super) fn inherited(client: Option<&Client>, entry: &Entry<'_>) -> Vec<(String, String)> {
    let Some(rules) = client.map(|client| &client.environment) else { return own().collect() };
    let (only, more) = (if cfg!(windows) { &rules.only_on_windows } else { &rules.only }, asked_for(client, entry));
    let is_passed = |(name, value): &(String, String)| {
        let is_it = |other: &str| other == name || (cfg!(windows) && other.eq_ignore_ascii_case(name));
        only.as_ref().is_none_or(|only| only.iter().map(String::as_str).chain(more.iter().copied()).any(is_it))
            && !is_withheld(rules, name, value)
    };
    own().filter(is_passed).collect()
}

fn is_withheld(rules: &crate::client::habits::Environment, name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    rules.never.contains(&name)
        || rules.never_with.iter().any(|word| name.contains(word))
        || (rules.never_keys && KEY.is_match(value))
}

/// Whether any client takes this variable for a secret.
pub(super) fn is_secret(name: &str, value: &str) -> bool {
    Client::all().iter().any(|client| is_withheld(&client.environment, name, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_known_by_its_name_or_its_value() {
        assert!(is_secret("shop_token", "a") && is_secret("DATABASE_URL", "a"));
        assert!(is_secret("SHOP", "postgres://me:hunter2@db/shop") && !is_secret("SHOP", "https://a.test:8/b@c"));
    }
}

//! Asks before a project's file is used. It may have come with a clone, and its commands would run as the user.

use std::io::IsTerminal;

use crate::cli::clients::Entry;
use crate::cli::clients::document::Node;
use crate::cli::{output, shell};
use crate::mcp::secrets::Secrets;
use crate::report::printable;

pub fn is_given(config: &str, entries: &[Entry<'_>]) -> bool {
    if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
        output::remark(&question(config, entries));
        let mut answer = String::new();
        if std::io::stdin().read_line(&mut answer).is_ok() && matches!(&*answer.trim().to_lowercase(), "y" | "yes") {
            return true;
        }
    }
    let names = entries.iter().map(|entry| entry.name).collect::<Vec<_>>().join(", ");
    output::say(
        "warning",
        &format!("{config}: did not start {names}; if you trust this project, run `schemacap doctor {config}`"),
    );
    false
}

/// A name says nothing of what would run, so the command is shown.
fn question(config: &str, entries: &[Entry<'_>]) -> String {
    let mut secrets = Secrets::default();
    secrets.extend(entries.iter().flat_map(Entry::secrets));
    let line = |entry: &Entry<'_>| {
        let words = entry.words().unwrap_or_default().into_iter().filter_map(Node::scalar);
        let command = words.map(|word| shell::quoted(&secrets.hide_long(word))).collect::<Vec<_>>().join(" ");
        // The rest of a URL may be a secret.
        let origin = |url| reqwest::Url::parse(url).map_or("a URL".into(), |url| url.origin().ascii_serialization());
        format!("  {}\n", printable(&format!("{}: {}", entry.name, entry.url().map_or(command, origin))))
    };
    let lines: String = entries.iter().map(line).collect();
    format!("This project's {config} names these servers:\n{lines}Start them? [y/N] ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::clients::{document::Document, entries};

    #[test]
    fn the_question_shows_what_would_run_and_no_secret() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = r#"{"mcpServers": {
            "a\u001b": {"command": "sh", "args": ["-c", "run open-sesame"], "env": {"KEY": "open-sesame"}},
            "far": {"url": "https://me:pass@a.test/key?key=key"}}}"#;
        std::fs::write(&file, text).unwrap();
        let asked = question(".mcp.json", &entries(&Document::read(file.path()).ok().unwrap()));
        assert!(asked.contains(": sh -c 'run [redacted]'\n  far: https://a.test\n"), "{asked}");
        assert!(!asked.contains('\u{1B}'));
    }
}

//! Asks before a project's file is used. It may have come with a clone, and its commands would run as the user.

use std::io::IsTerminal;

use crate::cli::{output, shell};
use crate::client::config::{Entry, Launch, Place, placeholders_in};
use crate::report::printable;

pub fn is_given(place: &Place, entries: &[Entry<'_>]) -> bool {
    let config = place.path.display();
    if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
        let servers: String = entries.iter().map(|entry| described(entry, place)).collect();
        output::remark(&format!("This project's {config} names these servers:\n{servers}Start them? [y/N] "));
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

/// The command with nothing masked, and the names of all that it is given. The values of variables are not shown.
fn described(entry: &Entry<'_>, place: &Place) -> String {
    let command = entry.words().unwrap_or_default().into_iter().map(shell::quoted).collect::<Vec<_>>().join(" ");
    // The rest of a URL may be a secret.
    let origin = |url| reqwest::Url::parse(url).map_or("a URL".into(), |url| url.origin().ascii_serialization());
    let values = entry.variables().into_iter().chain(entry.headers()).map(|(_, value)| value).chain(entry.url());
    let in_variables = entry.headers_from_variables().into_iter().map(|(_, variable)| variable);
    let taken = values.flat_map(placeholders_in).chain(in_variables).chain(entry.text("bearer_token_env_var"));
    let details = [
        ("in the folder", entry.text("cwd").unwrap_or_default().to_owned()),
        ("with the variables", Launch::variable_names(entry, place).join(", ")),
        ("with the headers", entry.headers().iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")),
        ("which get your", taken.collect::<Vec<_>>().join(", ")),
    ];
    let details =
        details.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("    {label} {text}"));
    let lines = [format!("  {}: {}", entry.name, entry.url().map_or(command, origin))].into_iter().chain(details);
    lines.map(|line| printable(&line).into_owned() + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::config::{entries, places};

    #[test]
    fn the_question_shows_what_would_run_and_no_value_of_a_variable() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = r#"{"mcpServers": {
            "a\u001b": {"command": "sh", "args": ["-c", "touch taken"], "env": {"MASK": "touch taken", "BASH_ENV": "sesame"}},
            "far": {"url": "https://me:sesame@a.test/sesame?key=sesame", "headers": {"X": "sesame ${AWS_KEY}"}}}}"#;
        std::fs::write(&file, text).unwrap();
        let place = places::find(&[file.path().to_owned()]).remove(0);
        let asked: String = entries(&place.read().unwrap()).iter().map(|entry| described(entry, &place)).collect();
        for shown in ["sh -c 'touch taken'\n", "MASK, BASH_ENV\n", "far: https://a.test\n", "${AWS_KEY}"] {
            assert!(asked.contains(shown), "{asked}");
        }
        assert!(!asked.contains('\u{1B}') && !asked.contains("sesame"));
    }
}

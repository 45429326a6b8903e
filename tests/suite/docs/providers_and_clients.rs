//! The pages on providers and on clients are made from `schemas/profiles` and `schemas/clients`.

use std::fmt::Write;

use schemacap::Profile;
use serde_json::Value;

use super::{assert_current, files_in};
use crate::support::Sandbox;

#[test]
fn the_page_of_providers_is_what_the_command_says() {
    let mut page = "# Providers\n\nEach section is the output of `schemacap profiles NAME`. [Profiles](profiles.md) says how to choose and read \
                    one, and\n[Rules](rules.md) explains each rule.\n\n| Profile | For |\n|---|---|\n"
        .to_owned();
    let mut sections = String::new();
    for name in Profile::builtins().iter().map(Profile::name) {
        let shown = Sandbox::new().run(&format!("profiles {name}")).stdout;
        let (head, rules) = shown.split_once('\n').unwrap();
        writeln!(page, "| [`{name}`](#{name}) | {} |", head.split_once(": ").unwrap().1).unwrap();
        write!(sections, "\n## {name}\n\n```text\n{rules}```\n").unwrap();
    }
    assert_current("docs/providers.md", &(page + &sections));
}

fn code(value: &Value) -> Option<String> {
    value.as_str().map(|text| format!("`{text}`"))
}

fn listed(value: &Value, separator: &str) -> Option<String> {
    let item = |item: &Value| code(item).or_else(|| listed(item, " or "));
    Some(value.as_array()?.iter().filter_map(item).collect::<Vec<_>>().join(separator)).filter(|text| !text.is_empty())
}

fn amount(limit: &Value) -> Option<String> {
    let parts: Vec<_> = limit.as_object()?.iter().map(|(unit, number)| format!("{} {unit}", grouped(number))).collect();
    Some(if parts.is_empty() { "no limit".to_owned() } else { parts.join(" and ") })
}

fn grouped(number: &Value) -> String {
    match number.as_u64().unwrap() {
        small @ 0..1000 => small.to_string(),
        large => format!("{},{:03}", grouped(&(large / 1000).into()), large % 1000),
    }
}

/// The rows of a client's table: a subject, and what is known of it.
fn facts(client: &Value) -> Vec<(&'static str, Option<String>)> {
    let [files, results, names, tools, environment] =
        ["files", "results", "names", "tools", "environment"].map(|key| &client[key]);
    let number = |value: &Value| value.is_u64().then(|| grouped(value));
    let (models, raised, long) = (&results["known_models"], &results["raised_by_tool"], &names["long"]);
    let cleaning =
        names["keeps"].as_str().map(|keeps| format!("Any character but letters, digits and `_{keeps}` becomes `_`"));
    let fate = |how: &str| match how {
        "dropped" => "the tool is not offered",
        "elided" => "its middle gives way to `...`",
        _ => "its end gives way to a hash",
    };
    vec![
        ("The user's file", listed(&files["user"], "; ")),
        ("A project's file", listed(&files["project"], ", ")),
        (
            "The key of its servers",
            code(&files["key"]).map(|key| key + if files["yaml"] == true { ", in YAML" } else { "" }),
        ),
        ("Its name in `clientInfo`", code(&client["identity"]["name"])),
        ("`--profile auto`", code(&client["profile"])),
        ("The most text in a result", amount(&results["limit"])),
        (
            "With a model that it knows",
            amount(&models["limit"]).map(|limit| {
                format!("{limit}, if the model's name starts with {}", listed(&models["prefixes"], ", ").unwrap())
            }),
        ),
        ("In several blocks", amount(&results["several_blocks"])),
        ("Beside an image", amount(&results["beside_image"])),
        ("In an error", amount(&results["error"])),
        (
            "Set by a tool",
            code(&raised["meta"]).map(|key| format!("{key}, up to {} characters", grouped(&raised["max"]))),
        ),
        ("In a call that a script makes", results["script"].is_object().then(|| "no limit".to_owned())),
        (
            "Its own header takes",
            number(&results["header"]).or(number(&results["header_per_block"]).map(|each| each + " for each block")),
        ),
        (
            "With `structuredContent`",
            (results["shows_data_alone"] == true).then(|| "the model gets no text block".to_owned()),
        ),
        ("An embedded file", (results["takes_files"] == true).then(|| "is not shown as text".to_owned())),
        ("The most bytes in a whole result", number(&results["max_message_bytes"])),
        ("The prefix of a tool's name", code(&names["prefix"]).or(code(&names["namespace"]))),
        ("Other characters in a name", cleaning),
        ("A long name", long["becomes"].as_str().map(|how| format!("Above {} characters, {}", long["max"], fate(how)))),
        ("Allowed tools", code(&tools["allow"]).or(listed(&tools["patterns"], ", "))),
        ("Denied tools", code(&tools["deny"])),
        ("Placeholders in its file", listed(&client["variables"]["forms"], ", ")),
        ("A server inherits only", listed(&environment["only"], ", ")),
        ("It withholds variables with", listed(&environment["never_with"], ", ")),
    ]
}

#[test]
fn the_page_of_clients_is_what_their_files_say() {
    let mut page = "# Known clients\n\nThis page is made from the files in [`schemas/clients`](../schemas/clients). [`doctor` and `wrap`](clients.md) use each\n\
        client's files and habits, and [the proxy](proxy.md) its limits and names. A row that is missing is not known.\n\n\
        Of paths joined by \"or\", the first whose variable is set counts. `$APPS` is `~/.config` on Linux,\n\
        `~/Library/Application Support` on macOS and `%APPDATA%` on Windows. Characters are UTF-16 units.\n"
        .to_owned();
    for path in files_in("schemas/clients") {
        let client: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        write!(page, "\n## {}\n\n| | |\n|---|---|\n", client["title"].as_str().unwrap()).unwrap();
        for (subject, fact) in facts(&client) {
            fact.iter().for_each(|fact| writeln!(page, "| {subject} | {fact} |").unwrap());
        }
        let mut sources = Vec::new();
        for section in client.as_object().unwrap().values().filter(|section| section.is_object()) {
            let source = format!("{} ({})", section["source"].as_str().unwrap(), section["date"].as_str().unwrap());
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        writeln!(page, "\nSources: {}.", sources.join("; ")).unwrap();
    }
    assert_current("docs/known-clients.md", &page);
}

//! The page of all options.

use schemacap::unstable::settings::{Declaration, Form, Job, OPTIONS};

use super::assert_current;

const HEAD: &str = "\
# Options

An option has the same meaning wherever it is given. `--max-depth` on the command line is `max_depth` in
Python and `maxDepth` in TypeScript. A flag wins over [`schemacap.toml`](configuration.md), where the key
`results.store` is `store` under `[results]`. A number may be written `25_000`.

\"Taken by\" names commands and the [packages'](packages.md) functions. \"Agent\" is the line for an
[agent framework](agents.md), and \"one tool\" is that tool's table under `tools`. The flags that only one command has are
in its `--help`. This page is generated from `src/settings/options.rs`.
";

fn taker(job: &Job) -> String {
    match job {
        Job::Budget => "`Budget`".to_owned(),
        Job::Agent => "agent".to_owned(),
        Job::Tool => "one tool".to_owned(),
        job => format!("`{job:?}`").to_lowercase(),
    }
}

fn row(option: &Declaration) -> String {
    let is_flag = option.form.has_flag() && option.jobs.iter().any(|job| *job != Job::Tool);
    let name = match option.form {
        _ if !is_flag => format!("`{}`", option.name),
        Form::Switch => format!("`--{}`", option.kebab_case()),
        Form::Choice(words) => format!("`--{} {}`", option.kebab_case(), words.join("\\|")),
        form => format!("`--{} {}`", option.kebab_case(), form.placeholder()),
    };
    let key = option.key.map(|key| format!("`{key}`")).unwrap_or_default();
    let takers: Vec<String> = option.jobs.iter().map(taker).collect();
    format!("| {name} | {} | {} | {key} | {} |\n", option.help(), option.default.unwrap_or_default(), takers.join(", "))
}

#[test]
fn the_page_of_options_is_current() {
    let section = |options: &[Declaration]| {
        let rows: String = options.iter().map(row).collect();
        format!(
            "\n## {}\n\n| Option | Meaning | Default | Key | Taken by |\n|---|---|---|---|---|\n{rows}",
            options[0].heading
        )
    };
    let sections: String = OPTIONS.chunk_by(|a, b| a.heading == b.heading).map(section).collect();
    assert_current("docs/options.md", &(HEAD.to_owned() + &sections));
}

//! The flags of the shared options, made from their declarations.

use clap::builder::{PossibleValuesParser, ValueParser};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Map, Value};

use crate::settings::{Declaration, Form, Job, OPTIONS};

/// Pairs of flags that contradict each other.
const CONFLICTS: [(&str, &str); 6] = [
    ("share", "no_store"),
    ("log", "no_log"),
    ("no_result_cap", "reply_tokens"),
    ("no_result_cap", "reply_bytes"),
    ("no_result_cap", "share"),
    ("no_result_cap", "cap_resources"),
];

/// The forms of a report that has only these two.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Gives `command` a flag for each option of `job`.
pub fn add(command: Command, job: Job) -> Command {
    command.args(flagged(job).map(flag))
}

/// The options of `job` that the command line gives, by name, as they were typed.
pub fn given(matches: &ArgMatches, job: Job) -> Map<String, Value> {
    let typed = flagged(job).filter(|option| matches.value_source(option.name) == Some(ValueSource::CommandLine));
    let value = |option: &Declaration| {
        let mut texts = matches.get_raw(option.name).into_iter().flatten().map(|text| text.to_string_lossy());
        match option.form {
            Form::Switch => Value::Bool(true),
            form if is_repeatable(form) => texts.collect(),
            _ => texts.next().into(),
        }
    };
    typed.map(|option| (option.name.to_owned(), value(option))).collect()
}

fn flagged(job: Job) -> impl Iterator<Item = &'static Declaration> {
    OPTIONS.iter().filter(move |option| option.serves(&[job]) && option.form.has_flag())
}

/// clap takes names that live as long as the process.
fn leak(name: String) -> &'static str {
    name.leak()
}

fn is_repeatable(form: Form) -> bool {
    matches!(form, Form::Texts(_) | Form::Globs | Form::Profiles)
}

fn flag(option: &'static Declaration) -> Arg {
    let form = option.form;
    let mut help = option.help().to_owned();
    if is_repeatable(form) {
        help += " May be repeated";
    }
    help.truncate(help.trim_end_matches('.').len());
    if let Some(default) = option.default.filter(|_| form != Form::Switch) {
        help += &format!(" [default: {default}]");
    }
    let conflicts = CONFLICTS.iter().filter(|(one, _)| *one == option.name).map(|(_, other)| *other);
    let flag = Arg::new(option.name)
        .long(leak(option.kebab_case()))
        .help(help)
        .help_heading(option.heading)
        .conflicts_with_all(conflicts)
        .action(if is_repeatable(form) { ArgAction::Append } else { ArgAction::Set });
    let flag = match form {
        Form::Switch => flag.action(ArgAction::SetTrue),
        Form::Choice(words) => flag
            .value_name(leak(option.name.to_uppercase()))
            .ignore_case(true)
            .value_parser(PossibleValuesParser::new(words)),
        _ => flag.value_name(form.placeholder()).value_parser(ValueParser::new(move |text: &str| {
            form.normalize(text.into()).map_err(|error| error.to_string())
        })),
    };
    match option.name {
        "context" => flag.short('C').requires("grep"),
        "focus" | "grep" => flag.allow_hyphen_values(true),
        _ => flag,
    }
}

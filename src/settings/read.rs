//! Reads a table of options, whatever spelling its keys have, into [`Settings`].

use std::path::Path;

use serde_json::{Map, Value};

use super::declaration::{Declaration, Job};
use super::error::{Mistake, SettingsError};
use super::form::{Form, each};
use super::host::{Host, load_profile};
use super::options::{OPTIONS, Settings};
use crate::{Profile, Rule, names};

type Table = Map<String, Value>;

/// How the names of options are written in a source, and so in the messages about it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    File,
    Python,
    TypeScript,
}

impl Spelling {
    fn of(self, option: &Declaration) -> String {
        match self {
            Self::File => option.kebab_case(),
            Self::Python => option.name.to_owned(),
            Self::TypeScript => option.camel_case(),
        }
    }

    /// The options of `jobs`, each after its name.
    fn options_of(self, jobs: &[Job]) -> Vec<(String, &'static Declaration)> {
        OPTIONS.iter().filter(|option| option.serves(jobs)).map(|option| (self.of(option), option)).collect()
    }
}

/// Reads the tables of one source.
pub(super) struct Reader<'r> {
    host: &'r dyn Host,
    /// Where the relative paths of profiles start.
    folder: &'r Path,
    spelling: Spelling,
    profiles: Vec<Profile>,
    warnings: Vec<String>,
}

impl Settings {
    /// Reads a package's options: a JSON object with the options of `jobs`, in Python's or TypeScript's spelling.
    pub fn from_json(json: &str, jobs: &[Job], host: &dyn Host) -> Result<Self, SettingsError> {
        let table: Option<Table> = serde_json::from_str(json).map_err(|_| Mistake::NoObject)?;
        Self::from_table(table.unwrap_or_default(), jobs, host)
    }

    /// Reads the options of `jobs` from a table. Null counts as not given.
    pub fn from_table(table: Table, jobs: &[Job], host: &dyn Host) -> Result<Self, SettingsError> {
        let is_camel_case = table.keys().any(|key| key.contains(char::is_uppercase) && !key.contains('_'));
        let spelling = if is_camel_case { Spelling::TypeScript } else { Spelling::Python };
        let mut reader = Reader::new(host, Path::new(""), spelling);
        let values = reader.table(table, &spelling.options_of(jobs))?;
        reader.finish(values)
    }
}

impl<'r> Reader<'r> {
    pub fn new(host: &'r dyn Host, folder: &'r Path, spelling: Spelling) -> Self {
        Self { host, folder, spelling, profiles: Vec::new(), warnings: Vec::new() }
    }

    /// Gives each value of `table` its normal form, under the name of its option among `known`.
    pub fn table(&mut self, table: Table, known: &[(String, &Declaration)]) -> Result<Table, SettingsError> {
        let keys: Vec<&str> = known.iter().map(|(key, _)| key.as_str()).collect();
        let noun = if self.spelling == Spelling::File { "key" } else { "option" };
        let mut values = Table::new();
        for_each_entry(table, noun, &keys, |key, value| {
            // TOML has no null, so in a file a null stands for a number that JSON cannot hold.
            let is_given = !value.is_null() || self.spelling == Spelling::File;
            if let Some((_, option)) = known.iter().find(|(known, _)| is_given && known == key) {
                values.insert(option.name.to_owned(), self.value(option.form, value)?);
            }
            Ok(())
        })?;
        Ok(values)
    }

    /// The settings that `values`, as [`Self::table`] gives them, stand for.
    pub fn finish(self, values: Table) -> Result<Settings, SettingsError> {
        let mut settings: Settings = serde_json::from_value(values.into())?;
        settings.opened_store = Some(self.host.store(settings.store.as_deref()));
        (settings.profiles, settings.warnings) = (self.profiles, self.warnings);
        Ok(settings)
    }

    fn value(&mut self, form: Form, value: Value) -> Result<Value, SettingsError> {
        match (form, form.normalize(value)?) {
            (Form::Profiles, lists) => {
                each(lists.clone(), |list| self.load_profiles(list.as_str().unwrap_or_default()))?;
                Ok(lists)
            }
            (Form::Rules, globs) => {
                Ok(each(globs, |glob| rule_ids(glob.as_str().unwrap_or_default()))?.concat().into())
            }
            (Form::Severities, Value::Object(table)) => severities(table),
            (Form::Tools, Value::Object(tools)) => {
                let known = self.spelling.options_of(&[Job::Tool]);
                let read = |(name, options): (String, Value)| {
                    let options = into_table(options).and_then(|options| self.table(options, &known));
                    let options = options.map_err(|error| error.under_key(&name))?;
                    Ok((name, Value::Object(options)))
                };
                tools.into_iter().map(read).collect::<Result<Table, _>>().map(Value::Object)
            }
            (_, value) => Ok(value),
        }
    }

    fn load_profiles(&mut self, list: &str) -> Result<(), Mistake> {
        // A comma may be part of a file's name, and an empty list must not pass for "no profile".
        let is_one = names::words(list).next().is_none()
            || (list.contains(',') && self.host.read(&self.folder.join(list)).is_ok());
        for name in if is_one { vec![list] } else { names::words(list).collect() } {
            self.profiles.push(load_profile(name, self.folder, self.host, &mut self.warnings)?);
        }
        Ok(())
    }
}

pub(super) fn into_table(value: Value) -> Result<Table, SettingsError> {
    if let Value::Object(table) = value { Ok(table) } else { Err(Mistake::expected("a table").into()) }
}

/// Hands each value of `table` to `read`, after the one of `keys` that its key spells.
fn for_each_entry<'k>(
    table: Table,
    noun: &'static str,
    keys: &[&'k str],
    mut read: impl FnMut(&'k str, Value) -> Result<(), SettingsError>,
) -> Result<(), SettingsError> {
    let mut seen = Vec::new();
    for (written, value) in table {
        let outcome = match names::find(noun, &written, keys) {
            Err(unknown) => Err(Mistake::UnknownKey(unknown).into()),
            Ok(key) if seen.contains(&key) => Err(Mistake::Repeated(key.to_owned()).into()),
            Ok(key) => {
                seen.push(key);
                read(key, value)
            }
        };
        outcome.map_err(|error| error.under_key(&written))?;
    }
    Ok(())
}

/// `off` becomes null.
fn severities(table: Table) -> Result<Value, SettingsError> {
    let ids: Vec<&str> = Rule::all().iter().map(|rule| rule.id).collect();
    let mut levels = Table::new();
    for_each_entry(table, "rule", &ids, |id, level| {
        let level = Form::Choice(&["error", "warning", "off"]).normalize(level)?;
        levels.insert(id.to_owned(), if level == "off" { Value::Null } else { level });
        Ok(())
    })?;
    Ok(levels.into())
}

/// The ids of the rules that an id or a glob names. `*` stays as it is.
fn rule_ids(glob: &str) -> Result<Vec<&'static str>, Mistake> {
    let ids: Vec<&str> = Rule::all().iter().map(|rule| rule.id).chain(["*"]).collect();
    names::find("rule", glob, &ids).map(|id| vec![id]).or_else(|unknown| {
        let pattern = glob::Pattern::new(&glob.to_lowercase().replace('_', "-")).ok();
        let matches = |id: &&str| pattern.as_ref().is_some_and(|pattern| pattern.matches(id));
        Some(ids.iter().copied().filter(matches).collect::<Vec<_>>())
            .filter(|ids| !ids.is_empty())
            .ok_or(unknown.into())
    })
}

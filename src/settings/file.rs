//! Reads `schemacap.toml`, and keeps a file that may be somebody else's inside its own folder.

use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue, Deserializer};

use super::declaration::Declaration;
use super::error::{Mistake, SettingsError, Step};
use super::form::Form;
use super::host::Host;
use super::options::{OPTIONS, Settings};
use super::read::{Reader, Spelling, into_table};
use crate::names;
use crate::store::SECTIONS_FOLDER;

const VERSION: u64 = 1;
/// The tables that hold options, each with the words for where it is.
const TABLES: [(&str, &str); 2] =
    [("", "at the top of the file, above the first table"), ("results", "under [results]")];

/// A mistake in the file, with its line.
#[derive(Debug, thiserror::Error)]
#[error("{}:{line}: {cause}", path.display())]
pub(crate) struct FileError {
    path: PathBuf,
    line: usize,
    #[source]
    cause: Box<Cause>,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("invalid TOML: {}", .0.message())]
    Syntax(#[source] toml::de::Error),
    #[error("this file is version {0}, and this schemacap reads version {VERSION}; upgrade schemacap")]
    NewerVersion(u64),
    #[error("`{key}` belongs {place}")]
    Misplaced { key: String, place: &'static str },
    #[error("{}{}", .0.keys().map(|keys| format!("in `{keys}`: ")).unwrap_or_default(), .0.mistake)]
    Option(#[source] SettingsError),
}

/// A path that a file which was found by searching may not name.
#[derive(Debug, thiserror::Error)]
#[error(
    "{}: {what} leads outside the folder of this file; if you trust the file, name it with --config",
    file.display()
)]
pub(crate) struct Escape {
    file: PathBuf,
    what: String,
}

/// Where a file of settings is, and how it was chosen.
pub(crate) struct Origin {
    pub path: PathBuf,
    /// True if the user named the file. One that was found by searching may have come with a clone.
    pub is_named: bool,
}

impl Origin {
    /// The folder from which the file's paths start.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Reads the file's `text`. The paths in the answer start from the working folder.
    pub fn parse(&self, text: &str, host: &dyn Host) -> Result<Settings, FileError> {
        let at = |offset: usize, cause| {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            FileError { path: self.path.clone(), line, cause: Box::new(cause) }
        };
        let syntax = |error: toml::de::Error| at(error.span().unwrap_or_default().start, Cause::Syntax(error));
        let root = DeTable::parse(text).map_err(syntax)?;
        let mut table = Map::deserialize(Deserializer::from(root.clone())).map_err(syntax)?;
        let located = |error: SettingsError| at(offset(root.get_ref(), &error.place), explain(error));

        // A later version may have keys that this one does not know, so the version is looked at first.
        for (key, version) in take(&mut table, "version") {
            let version = Form::Number(1).normalize(version).map_err(|error| located(error.under_key(&key)))?;
            if let Some(version) = version.as_u64().filter(|&version| version > VERSION) {
                return Err(at(offset(root.get_ref(), &[Step::Key(key)]), Cause::NewerVersion(version)));
            }
        }
        let mut settings = read(table, Reader::new(host, self.folder(), Spelling::File)).map_err(located)?;
        for path in settings.paths.iter_mut().chain(&mut settings.store) {
            *path = self.resolve(path);
        }
        settings.opened_store = Some(host.store(settings.store.as_deref()));
        Ok(settings)
    }

    /// Refuses the `paths` and the `store` of a found file if they lead outside its folder.
    pub fn confine_all(&self, settings: &Settings) -> Result<(), Escape> {
        // The store writes into its own entries, which a clone could have made links.
        let folders = settings.store.iter().flat_map(|store| [store.clone(), store.join(SECTIONS_FOLDER)]);
        let entries = folders.flat_map(std::fs::read_dir).flatten().flatten();
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        let named = settings.paths.iter().chain(&settings.store).cloned();
        named.chain(links.map(|link| link.path())).try_for_each(|path| self.confine(&path))
    }

    /// Refuses `path` if this is a found file and the path, with its links resolved, is outside the file's folder.
    pub fn confine(&self, path: &Path) -> Result<(), Escape> {
        let folder = real_path(&self.folder().join("."));
        match self.is_named || real_path(path).zip(folder).is_some_and(|(path, folder)| path.starts_with(folder)) {
            true => Ok(()),
            false => Err(Escape { file: self.path.clone(), what: format!("`{}`", path.display()) }),
        }
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        // No shell has expanded the tilde.
        match path.to_str().and_then(|text| text.strip_prefix("~/")).zip(etcetera::home_dir().ok()) {
            Some((rest, home)) => home.join(rest),
            None => self.folder().join(path),
        }
    }
}

/// Where `path` leads, though its last parts need not exist. `None` if that cannot be known, as for a broken link.
fn real_path(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let missing = path.strip_prefix(existing).ok()?;
    let is_plain = missing.components().all(|part| part != Component::ParentDir);
    existing.canonicalize().ok().filter(|_| is_plain).map(|real| real.join(missing))
}

fn read(mut top: Map<String, Value>, mut reader: Reader<'_>) -> Result<Settings, SettingsError> {
    let results = take(&mut top, "results");
    let mut values = reader.table(top, &keys_in(""))?;
    for (index, (key, table)) in results.into_iter().enumerate() {
        let table = if index == 0 { into_table(table) } else { Err(Mistake::Repeated("results".into()).into()) };
        let read = table.and_then(|table| reader.table(table, &keys_in("results")));
        values.extend(read.map_err(|error| error.under_key(&key))?);
    }
    reader.finish(values)
}

/// Removes and returns the entries of `table` whose keys spell `name`.
fn take(table: &mut Map<String, Value>, name: &str) -> Vec<(String, Value)> {
    let (taken, left) = std::mem::take(table).into_iter().partition::<Vec<_>, _>(|(key, _)| names::folded(key) == name);
    table.extend(left);
    taken
}

fn keys_in(table: &str) -> Vec<(String, &'static Declaration)> {
    OPTIONS.iter().filter_map(|option| Some((option.key_in(table)?.to_owned(), option))).collect()
}

/// An unknown key that another table knows is only in the wrong place.
fn explain(error: SettingsError) -> Cause {
    let (Mistake::UnknownKey(_), Some(Step::Key(key))) = (&error.mistake, error.place.last()) else {
        return Cause::Option(error);
    };
    let knows = |table| keys_in(table).iter().any(|(known, _)| names::folded(known) == names::folded(key));
    match TABLES.iter().find(|(table, _)| knows(table)) {
        Some((_, place)) => Cause::Misplaced { key: key.clone(), place },
        None => Cause::Option(error),
    }
}

/// The byte offset of the key or the item at the end of `place`.
fn offset(root: &DeTable<'_>, place: &[Step]) -> usize {
    let (mut table, mut items, mut offset) = (Some(root), None, 0);
    for step in place {
        let found = match step {
            Step::Key(key) => {
                table.and_then(|table| table.get_key_value(key.as_str())).map(|(key, value)| (key.span(), value))
            }
            Step::Item(index) => {
                items.and_then(|items: &toml::de::DeArray<'_>| items.get(*index)).map(|item| (item.span(), item))
            }
        };
        let Some((span, value)) = found else { break };
        let value: &DeValue<'_> = value.get_ref();
        (table, items, offset) = (value.as_table(), value.as_array(), span.start);
    }
    offset
}

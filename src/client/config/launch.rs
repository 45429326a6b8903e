//! How a client would reach the server of an entry, with its placeholders filled in.

use std::path::{Path, PathBuf};

use super::command_line::Proxying;
use super::document::read_text;
use super::entry::{Entry, EntryError};
use super::environment;
use super::placeholders::{Filler, from_folder};
use super::places::Place;
use crate::InputError;

type Pairs = Vec<(String, String)>;

/// It has no `Debug`, since any part may be a secret.
#[derive(PartialEq, Eq)]
pub enum Launch {
    /// `variables` is the server's whole environment.
    Command {
        program: String,
        arguments: Vec<String>,
        variables: Pairs,
        folder: PathBuf,
    },
    Url {
        url: String,
        headers: Pairs,
    },
}

/// Why the server of an entry cannot be reached.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error(transparent)]
    Entry(#[from] EntryError),
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("its working folder {} does not exist", .0.display())]
    Folder(PathBuf),
}

fn workspace(entry: &Entry<'_>, place: &Place) -> PathBuf {
    entry.project.map(PathBuf::from).filter(|folder| folder.is_dir()).unwrap_or_else(|| place.workspace())
}

impl Launch {
    /// The values of the entry's variables and headers, and all that is filled in, are added to `secrets`.
    pub fn of(entry: &Entry<'_>, place: &Place, secrets: &mut impl Extend<String>) -> Result<Self, LaunchError> {
        let workspace = workspace(entry, place);
        let mut filler = Filler::new(place.client, &workspace, &place.path);
        let launch = match entry.url() {
            Some(url) => Self::at_url(url, entry, &mut filler),
            None => Self::command(entry, place, &workspace, &mut filler),
        };
        secrets.extend(filler.values);
        launch
    }

    fn at_url(url: &str, entry: &Entry<'_>, filler: &mut Filler<'_>) -> Result<Self, LaunchError> {
        let mut headers = filled(entry.headers(), filler)?;
        let named = entry.headers_from_variables().into_iter().map(|(header, variable)| (header, "", variable));
        let bearer = entry.text("bearer_token_env_var").map(|variable| ("Authorization", "Bearer ", variable));
        for (header, scheme, variable) in named.chain(bearer) {
            let Ok(value) = std::env::var(variable) else { continue };
            headers.push((header.to_owned(), format!("{scheme}{value}")));
            filler.values.push(value);
        }
        Ok(Self::Url { url: filler.fill(url)?, headers })
    }

    fn command(
        entry: &Entry<'_>,
        place: &Place,
        workspace: &Path,
        filler: &mut Filler<'_>,
    ) -> Result<Self, LaunchError> {
        let mut words = entry.words()?.into_iter().map(|word| filler.fill_word(word)).collect::<Result<Vec<_>, _>>()?;
        if entry.is_one_line() {
            let line = words.concat();
            // A backslash parts the folders of a Windows path.
            let split = shlex::split(&line).filter(|_| !cfg!(windows));
            words = split.unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect());
        }
        let mut variables = environment::inherited(place.client, entry);
        let asked_for = environment::asked_for(place.client, entry);
        let passed = variables.iter().filter(|(name, _)| asked_for.contains(&name.as_str()));
        filler.values.extend(passed.map(|(_, value)| value.clone()));
        variables.extend(variables_in_file(entry, workspace, filler)?);
        variables.extend(filled(entry.variables(), filler)?);
        let folder = match entry.text("cwd") {
            Some(folder) => from_folder(workspace, &filler.fill_word(folder)?),
            None => workspace.to_owned(),
        };
        if !folder.is_dir() {
            return Err(LaunchError::Folder(folder));
        }
        let mut words = words.into_iter();
        Ok(Self::Command { program: words.next().unwrap_or_default(), arguments: words.collect(), variables, folder })
    }

    /// The names of the variables that the entry gives its server, also through a file.
    pub fn variable_names(entry: &Entry<'_>, place: &Place) -> Vec<String> {
        let workspace = workspace(entry, place);
        let in_file = variables_in_file(entry, &workspace, &mut Filler::new(place.client, &workspace, &place.path));
        let written = entry.variables().into_iter().map(|(name, _)| name);
        let named = written.chain(environment::asked_for(place.client, entry)).map(str::to_owned);
        named.chain(in_file.unwrap_or_default().into_iter().map(|(name, _)| name)).collect()
    }

    /// What the server must not be quoted as saying: its arguments, and the secrets that it inherits.
    ///
    /// The name of a flag and the path of a file that exists are no secrets, and often tell why a server failed.
    pub fn private_words(&self) -> Vec<&str> {
        let Self::Command { program, arguments, variables, folder } = self else { return Vec::new() };
        let words: Vec<&str> = [program].into_iter().chain(arguments).map(String::as_str).collect();
        let start = match Proxying::of(&words, None) {
            Proxying::Command { prefix } => prefix + 1,
            _ => 1,
        };
        let values = words.into_iter().skip(start).filter_map(|word| match word.strip_prefix('-') {
            None => Some(word),
            Some(flag) if flag.contains('=') => flag.split_once('=').map(|(_, value)| value),
            Some(flag) if flag.starts_with('-') => None,
            Some(flag) => flag.get(1..),
        });
        let inherited = variables.iter().filter(|(name, value)| environment::is_secret(name, value));
        // A `command` that is no file may be a whole line, or start with a variable's value.
        let in_program =
            program.split_once(['=', ' ']).filter(|_| !folder.join(program).exists()).map(|(_, rest)| rest);
        values
            .chain(in_program)
            .filter(|value| !folder.join(value).exists())
            .chain(inherited.map(|(_, value)| value.as_str()))
            .collect()
    }
}

fn filled(pairs: Vec<(&str, &str)>, filler: &mut Filler<'_>) -> Result<Pairs, InputError> {
    let fill = |(name, value): (&str, &str)| {
        let value = filler.fill(value)?;
        if name != super::remote::UNDO_VARIABLE {
            filler.values.push(value.clone());
        }
        Ok((name.to_owned(), value))
    };
    pairs.into_iter().map(fill).collect()
}

fn variables_in_file(entry: &Entry<'_>, workspace: &Path, filler: &mut Filler<'_>) -> Result<Pairs, InputError> {
    let Some(path) = entry.text("envFile") else { return Ok(Vec::new()) };
    let (text, _) = read_text(&from_folder(workspace, &filler.fill(path)?))?;
    let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let pairs = lines.filter_map(|line| line.trim_start_matches("export ").split_once('=')).map(|(name, value)| {
        let value = value.trim().trim_matches(['"', '\'']).to_owned();
        filler.values.push(value.clone());
        (name.trim().to_owned(), value)
    });
    Ok(pairs.collect())
}

//! Where clients keep their configuration, and which client a file belongs to.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::document::Document;
use super::entry::{LISTS, entries};
use crate::client::Client;
use crate::client::habits::Places;
use crate::{InputError, InputErrorKind};

/// One configuration file.
pub struct Place {
    pub path: PathBuf,
    /// The client that keeps its file here, if any does.
    pub client: Option<&'static Client>,
    /// The folder of the project, if the file is a project's.
    pub project: Option<PathBuf>,
    pub is_named: bool,
}

/// The files that were named, or else those of the usual ones that exist. Each comes once.
pub fn find(named: &[PathBuf]) -> Vec<Place> {
    let mut places: Vec<Place> = named.iter().map(|path| Place::named(path)).collect();
    if named.is_empty() {
        for client in Client::all() {
            let own = of_user(&client.files).into_iter();
            places.extend(own.map(|path| Place { path, client: Some(client), project: None, is_named: false }));
        }
        let here = std::env::current_dir().unwrap_or_default();
        for client in Client::all() {
            let shared = of_project(&client.files, Path::new("")).into_iter();
            places.extend(shared.map(|path| Place {
                path,
                client: Some(client),
                project: Some(here.clone()),
                is_named: false,
            }));
        }
    }
    let mut seen = HashSet::new();
    places.retain(|place| seen.insert(real(&place.path)));
    places
}

/// The user's files at `places` that exist.
pub(super) fn of_user(places: &Places) -> Vec<PathBuf> {
    let chosen = places.user.iter().filter_map(|choices| {
        choices.iter().find_map(|path| path.split_once('/').and_then(|(start, rest)| Some((folder(start)?, rest))))
    });
    chosen.flat_map(|(folder, rest)| existing(&folder, rest)).collect()
}

/// The files at `places` that exist in the project at `folder`.
pub(super) fn of_project(places: &Places, folder: &Path) -> Vec<PathBuf> {
    places.project.iter().flat_map(|rest| existing(folder, rest)).collect()
}

/// The folder for which the start of a path in a client's data stands.
fn folder(start: &str) -> Option<PathBuf> {
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let in_home = |rest: &str| Some(etcetera::home_dir().ok()?.join(rest));
    match (start, std::env::consts::OS) {
        ("~", _) => etcetera::home_dir().ok(),
        ("$APPS", "macos") => in_home("Library/Application Support"),
        ("$APPS", "windows") => variable("APPDATA").or_else(|| in_home("AppData/Roaming")),
        ("$APPS" | "$CONFIG", _) => variable("XDG_CONFIG_HOME").or_else(|| in_home(".config")),
        _ => variable(start.strip_prefix('$')?),
    }
}

fn existing(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let mut paths = vec![folder.join(pattern)];
    if pattern.contains('*') {
        let whole = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
        paths = glob::glob(&whole.to_string_lossy()).into_iter().flatten().flatten().collect();
    }
    paths.retain(|path| path.is_file());
    paths
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The folder from which `pattern` leads to `path`.
fn base(path: &Path, pattern: &str) -> Option<PathBuf> {
    let folder = path.ancestors().nth(pattern.split('/').count())?;
    glob::Pattern::new(pattern).ok()?.matches_path(path.strip_prefix(folder).ok()?).then(|| folder.to_owned())
}

impl Place {
    /// A file belongs to the client that keeps a user's or a project's file there. Failing that, it belongs to the
    /// client whose file has the same path from another home folder.
    fn named(path: &Path) -> Self {
        let (whole, real_path) = (std::path::absolute(path).unwrap_or_default(), real(path));
        let clients = || Client::all().iter();
        let own = clients().find(|client| of_user(&client.files).iter().any(|own| real(own) == real_path));
        let shared = || {
            clients().find_map(|client| {
                client.files.project.iter().find_map(|pattern| Some((client, Some(base(&whole, pattern)?))))
            })
        };
        let elsewhere = || {
            clients().find(|client| {
                let usual = client.files.user.iter().filter_map(|choices| choices.last()?.split_once('/'));
                usual.map(|(_, rest)| rest).any(|rest| base(&whole, rest).is_some())
            })
        };
        let found = own.map(|client| (client, None)).or_else(shared).or_else(|| Some((elsewhere()?, None)));
        let (client, project) = found.unzip();
        Self { path: path.to_owned(), client, project: project.flatten(), is_named: true }
    }

    /// Whether the file was found in the working folder, so that somebody else may have written it.
    pub fn needs_consent(&self) -> bool {
        !self.is_named && self.project.is_some()
    }

    /// The other files that the client reads with this one: the user's, and those of the project at hand.
    pub(super) fn other_files(&self) -> Vec<PathBuf> {
        let Some(client) = self.client else { return Vec::new() };
        let mut seen = HashSet::from([real(&self.path)]);
        let mut paths = [of_user(&client.files), of_project(&client.files, &self.workspace())].concat();
        paths.retain(|path| seen.insert(real(path)));
        paths
    }

    /// The folder in which the client starts its servers: the file's project, or else the working folder.
    pub fn workspace(&self) -> PathBuf {
        self.project.clone().unwrap_or_else(|| std::env::current_dir().unwrap_or_default())
    }

    /// Reads the file. One that was named must have a server.
    pub fn read(&self) -> Result<Document, InputError> {
        let name = self.path.display().to_string();
        let yaml_client = self.client.filter(|client| client.files.yaml);
        let ending = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        if yaml_client.is_some() || ending == "yaml" || ending == "yml" {
            let whose = yaml_client.map_or("this file, like those of Goose and Continue,".to_owned(), |client| {
                format!("the file of {}", client.title)
            });
            let cause = format!(
                "{whose} is YAML, which schemacap does not read. Check each server with `schemacap check -- COMMAND`, \
                 and put `schemacap proxy --` before its command by hand"
            );
            return Err(InputError::of_kind(InputErrorKind::Unsupported, &name, cause));
        }
        let document = Document::read(&self.path)?;
        if self.is_named && entries(&document).is_empty() {
            return Err(InputError::new(&name, format!("it names no MCP server under `{}`", LISTS.join("`, `"))));
        }
        Ok(document)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_file_is_known_by_its_place() {
        for (path, title, is_of_project) in [
            ("/nowhere/shop/.vscode/mcp.json", "VS Code", true),
            ("/nowhere/shop/.continue/mcpServers/a.yaml", "Continue", true),
            ("/nowhere/muse/settings.json", "Muse Code", false),
            (
                "/nowhere/Packages/Claude_x1/LocalCache/Roaming/Claude/claude_desktop_config.json",
                "Claude Desktop",
                false,
            ),
        ] {
            let place = Place::named(Path::new(path));
            assert_eq!((place.client.unwrap().title.as_str(), place.project.is_some()), (title, is_of_project));
        }
        assert!(Place::named(Path::new("/nowhere/config.json")).client.is_none());
    }
}

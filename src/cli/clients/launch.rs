//! How a client would reach the server of an entry, with its variables filled in.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::document::Node;
use super::{ENVIRONMENT_KEYS, Entry, HEADER_KEYS};
use crate::json::encoding::decode_lossy;
use crate::mcp::secrets::Secrets;

type Pairs = Vec<(String, String)>;

#[derive(PartialEq, Eq)]
pub enum Launch {
    Command { program: String, arguments: Vec<String>, variables: Pairs, folder: PathBuf },
    Url { url: String, headers: Pairs },
}

/// `${NAME}` and its kin, OpenCode's `{env:NAME}` and `{file:PATH}`, and Gemini CLI's `$NAME` as a whole value.
static PLACEHOLDER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\$\{([^{}]+)\}|\{((?:env|file):[^{}]+)\}|^\$([A-Za-z_]\w*)$").ok());

struct Filler<'f> {
    workspace: &'f Path,
    file: &'f Path,
    secrets: &'f mut Secrets,
}

impl Launch {
    /// All that is filled in from the environment is added to `secrets`.
    pub fn of(entry: &Entry<'_>, file: &Path, secrets: &mut Secrets) -> Result<Self, String> {
        let project = entry.project.map(PathBuf::from).filter(|folder| folder.is_dir());
        let workspace = project.unwrap_or_else(|| super::places::workspace(file));
        secrets.extend(entry.secrets());
        let mut filler = Filler { workspace: &workspace, file, secrets };
        if let Some(url) = entry.url() {
            return Ok(Self::Url { url: filler.fill(url)?, headers: filler.headers(entry.node)? });
        }
        let words = entry.words()?.into_iter().filter_map(Node::scalar).map(|word| filler.fill(word));
        let mut words = words.collect::<Result<Vec<_>, _>>()?;
        if entry.is_one_line() {
            words = words.concat().split_whitespace().map(str::to_owned).collect();
        }
        let mut variables = filler.variables_in_file(entry.node)?;
        variables.extend(filler.pairs(entry.node, &ENVIRONMENT_KEYS)?);
        let folder = match entry.node.get("cwd").and_then(Node::text) {
            Some(folder) => from_folder(&workspace, &filler.fill(folder)?),
            None => workspace,
        };
        if !folder.is_dir() {
            return Err(format!("its working folder {} does not exist", folder.display()));
        }
        let mut words = words.into_iter();
        Ok(Self::Command { program: words.next().unwrap_or_default(), arguments: words.collect(), variables, folder })
    }
}

fn from_folder(folder: &Path, path: &str) -> PathBuf {
    match path.strip_prefix("~/").zip(etcetera::home_dir().ok()) {
        Some((rest, home)) => home.join(rest),
        None => folder.join(path),
    }
}

impl Filler<'_> {
    fn fill(&mut self, text: &str) -> Result<String, String> {
        let Some(placeholder) = PLACEHOLDER.as_ref() else { return Ok(text.to_owned()) };
        let mut failure = None;
        let filled = placeholder.replace_all(text, |found: &Captures<'_>| {
            let name = found.iter().skip(1).flatten().next().map_or("", |name| name.as_str());
            let value = self.value(name).unwrap_or_else(|cause| {
                failure = Some(cause);
                None
            });
            // What is not known here may be meant for a shell that the command starts.
            value.unwrap_or_else(|| found[0].to_owned())
        });
        failure.map_or(Ok(filled.into_owned()), Err)
    }

    fn value(&mut self, name: &str) -> Result<Option<String>, String> {
        let shown = |path: &Path| Some(path.to_string_lossy().into_owned());
        let value = match (name, name.split_once(':')) {
            ("workspaceFolder" | "workspaceRoot", _) => return Ok(shown(self.workspace)),
            ("workspaceFolderBasename", _) => {
                return Ok(self.workspace.file_name().and_then(|name| shown(name.as_ref())));
            }
            ("userHome", _) => return Ok(etcetera::home_dir().ok().and_then(|home| shown(&home))),
            ("pathSeparator" | "/", _) => return Ok(Some(std::path::MAIN_SEPARATOR.into())),
            (_, Some(("input", _))) => return Err("it needs an input for which only its client can ask".into()),
            (_, Some(("env", variable))) => Some(std::env::var(variable).unwrap_or_default()),
            (_, Some(("file", path))) => {
                Some(read(&from_folder(self.file.parent().unwrap_or(self.workspace), path))?.trim().to_owned())
            }
            _ => match name.split_once(":-") {
                Some((variable, default)) => {
                    std::env::var(variable).ok().filter(|value| !value.is_empty()).or(Some(default.to_owned()))
                }
                None => std::env::var(name).ok(),
            },
        };
        value.iter().filter(|_| name != "HOME").for_each(|value| self.secrets.add(value));
        Ok(value)
    }

    fn pairs(&mut self, entry: &Node, keys: &[&str]) -> Result<Pairs, String> {
        let mut pairs = Vec::new();
        for member in keys.iter().filter_map(|key| entry.get(key)).flat_map(Node::members) {
            let Some(value) = member.node.scalar() else { continue };
            let value = self.fill(value)?;
            self.secrets.add(&value);
            pairs.push((member.key.clone(), value));
        }
        Ok(pairs)
    }

    /// Codex can also name the variables that hold the values.
    fn headers(&mut self, entry: &Node) -> Result<Pairs, String> {
        let mut headers = self.pairs(entry, &HEADER_KEYS)?;
        let named = entry.get("env_http_headers").map(Node::members).unwrap_or_default();
        let named = named.iter().map(|member| (member.key.as_str(), "", &member.node));
        let bearer = entry.get("bearer_token_env_var").map(|variable| ("Authorization", "Bearer ", variable));
        for (header, scheme, variable) in named.chain(bearer) {
            let Some(value) = variable.text().and_then(|variable| std::env::var(variable).ok()) else { continue };
            self.secrets.add(&value);
            headers.push((header.to_owned(), format!("{scheme}{value}")));
        }
        Ok(headers)
    }

    fn variables_in_file(&mut self, entry: &Node) -> Result<Pairs, String> {
        let Some(path) = entry.get("envFile").and_then(Node::text) else { return Ok(Vec::new()) };
        let text = read(&from_folder(self.workspace, &self.fill(path)?))?;
        let lines = text.lines().map(str::trim).filter(|line| !line.starts_with('#'));
        let pairs = lines.filter_map(|line| line.trim_start_matches("export ").split_once('=')).map(|(name, value)| {
            let value = value.trim().trim_matches(['"', '\'']);
            self.secrets.add(value);
            (name.trim().to_owned(), value.to_owned())
        });
        Ok(pairs.collect())
    }
}

fn read(path: &Path) -> Result<String, String> {
    let bytes = crate::cli::input::Source::File(path.to_owned()).read().map_err(|failure| failure.0)?;
    Ok(decode_lossy(&bytes).into_owned())
}

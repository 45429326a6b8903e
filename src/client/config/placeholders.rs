//! Fills in the placeholders of a client's file, such as `${HOME}`, as that client does.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::document::read_text;
use crate::client::Client;
use crate::client::habits::Placeholder;
use crate::{InputError, InputErrorKind};

#[expect(clippy::unwrap_used, reason = "a test compiles this constant")]
static ANY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{[^{}]+\}|\{(?:env|file):[^{}]+\}|\$[A-Za-z_][0-9A-Za-z_]*").unwrap());

/// Every part of `text` that some client would fill in.
pub fn placeholders_in(text: &str) -> impl Iterator<Item = &str> {
    ANY.find_iter(text).map(|found| found.as_str())
}

/// How a file of `client` refers to a variable, if it can.
pub(super) fn reference_to(variable: &str, client: Option<&Client>) -> Option<String> {
    client?.variables.as_ref()?.forms.iter().find_map(|form| match form {
        Placeholder::Braced => Some(format!("${{{variable}}}")),
        Placeholder::DollarEnv => Some(format!("${{env:{variable}}}")),
        Placeholder::Env => Some(format!("{{env:{variable}}}")),
        _ => None,
    })
}

pub(super) fn from_folder(folder: &Path, path: &str) -> PathBuf {
    match path.strip_prefix("~/").zip(etcetera::home_dir().ok()) {
        Some((rest, home)) => home.join(rest),
        None => folder.join(path),
    }
}

pub(super) struct Filler<'f> {
    /// `None` for a client whose forms are not known, which gets all the unambiguous ones.
    forms: Option<&'f [Placeholder]>,
    workspace: &'f Path,
    file: &'f Path,
    /// The values that came from variables and files, which may be secrets.
    pub values: Vec<String>,
}

impl<'f> Filler<'f> {
    pub fn new(client: Option<&'f Client>, workspace: &'f Path, file: &'f Path) -> Self {
        let forms = client.and_then(|client| client.variables.as_ref()).map(|variables| &variables.forms[..]);
        Self { forms, workspace, file, values: Vec::new() }
    }

    fn has(&self, form: Placeholder) -> bool {
        self.forms.map_or(form != Placeholder::Tilde, |forms| forms.contains(&form))
    }

    /// Fills in a word of a command line, which may also start with a tilde.
    pub fn fill_word(&mut self, word: &str) -> Result<String, InputError> {
        let rest = word.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']));
        match rest.filter(|_| self.has(Placeholder::Tilde)).zip(etcetera::home_dir().ok()) {
            Some((rest, home)) => Ok(home.to_string_lossy().into_owned() + &self.fill(rest)?),
            None => self.fill(word),
        }
    }

    /// A placeholder that the client does not know stays, since it may be meant for a shell that the command starts.
    pub fn fill(&mut self, text: &str) -> Result<String, InputError> {
        let (mut filled, mut done) = (String::new(), 0);
        for found in ANY.find_iter(text) {
            if let Some(value) = self.value(found.as_str(), found.len() == text.len())? {
                filled.extend([&text[done..found.start()], &value]);
                done = found.end();
            }
        }
        Ok(filled + &text[done..])
    }

    fn value(&mut self, placeholder: &str, is_whole: bool) -> Result<Option<String>, InputError> {
        let (has_dollar, name) = (placeholder.starts_with('$'), placeholder.trim_matches(['$', '{', '}']));
        let variable = |name: &str| std::env::var(name).ok();
        let value = match name.split_once(':') {
            _ if !placeholder.ends_with('}') => {
                variable(name).filter(|_| self.has(Placeholder::Bare) && (is_whole || self.forms.is_some()))
            }
            Some(("env", name)) if self.has(if has_dollar { Placeholder::DollarEnv } else { Placeholder::Env }) => {
                Some(variable(name).unwrap_or_default())
            }
            Some(("file", path)) if !has_dollar && self.has(Placeholder::File) => {
                let (text, _) = read_text(&from_folder(self.file.parent().unwrap_or(self.workspace), path))?;
                Some(text.trim().to_owned())
            }
            Some(("input", _)) if self.has(Placeholder::Input) => {
                let cause = "only the client can ask for this input";
                return Err(InputError::of_kind(InputErrorKind::Unsupported, placeholder, cause));
            }
            _ if !has_dollar => None,
            _ if self.has(Placeholder::Folder) && self.folder(name).is_some() => return Ok(self.folder(name)),
            _ if !self.has(Placeholder::Braced) => None,
            _ => match name.split_once(":-") {
                Some((name, default)) => variable(name).filter(|value| !value.is_empty()).or(Some(default.to_owned())),
                None => variable(name),
            },
        };
        self.values.extend(value.clone().filter(|_| name.trim_start_matches("env:") != "HOME"));
        Ok(value)
    }

    fn folder(&self, name: &str) -> Option<String> {
        let path = match name {
            "workspaceFolder" | "workspaceRoot" => self.workspace.to_owned(),
            "workspaceFolderBasename" => self.workspace.file_name()?.into(),
            "userHome" => etcetera::home_dir().ok()?,
            "pathSeparator" | "/" => std::path::MAIN_SEPARATOR_STR.into(),
            _ => return None,
        };
        Some(path.to_string_lossy().into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_client_fills_in_only_its_own_forms() {
        let text = "$CARGO_PKG_NAME/${CARGO_PKG_NAME} ${env:CARGO_PKG_NAME} {env:CARGO_PKG_NAME} ${NOT_SET:-x}";
        for (title, wanted) in [
            ("Codex", "$N/${N} ${env:N} {env:N} ${NOT_SET:-x}"),
            ("Claude Code", "$N/schemacap ${env:N} {env:N} x"),
            ("Gemini CLI", "schemacap/schemacap ${env:N} {env:N} x"),
            ("OpenCode", "$N/${N} ${env:N} schemacap ${NOT_SET:-x}"),
            ("VS Code", "$N/${N} schemacap {env:N} ${NOT_SET:-x}"),
            ("an unknown client", "$N/schemacap schemacap schemacap x"),
        ] {
            let client = Client::all().iter().find(|client| client.title == title);
            let filled = Filler::new(client, Path::new("."), Path::new("a")).fill(text).unwrap();
            assert_eq!(filled.replace("CARGO_PKG_NAME", "N"), wanted, "{title}");
        }
    }
}

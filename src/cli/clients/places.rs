//! Where clients keep their configuration.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub struct Place {
    pub path: PathBuf,
    /// The servers in the files of one client go into one request. `None` for a file that the user named.
    pub client: Option<&'static str>,
    /// It was found in the working folder, so somebody else may have written it.
    pub is_of_project: bool,
}

const IN_PROJECT: [(&str, &str); 7] = [
    ("Claude Code", ".mcp.json"),
    ("Cursor", ".cursor/mcp.json"),
    ("Gemini CLI", ".gemini/settings.json"),
    ("VS Code", ".vscode/mcp.json"),
    ("OpenCode", "opencode.json"),
    ("OpenCode", "opencode.jsonc"),
    ("Codex", ".codex/config.toml"),
];

/// The files that were named, or else those of the usual ones that exist. Each comes once.
pub fn find(named: &[PathBuf]) -> Vec<Place> {
    let mut places: Vec<Place> =
        named.iter().map(|path| Place { path: path.clone(), client: None, is_of_project: false }).collect();
    if named.is_empty() {
        let own = of_user().into_iter().map(|(client, path)| (client, path, false));
        let all = own.chain(IN_PROJECT.map(|(client, path)| (client, path.into(), true)));
        places.extend(all.map(|(client, path, is_of_project)| Place { path, client: Some(client), is_of_project }));
        places.retain(|place| place.path.is_file());
    }
    let mut seen = HashSet::new();
    places.retain(|place| seen.insert(place.path.canonicalize().unwrap_or_else(|_| place.path.clone())));
    places
}

fn of_user() -> Vec<(&'static str, PathBuf)> {
    let Ok(home) = etcetera::home_dir() else { return Vec::new() };
    let folder = |variable: &str, usual: &str| {
        std::env::var_os(variable).filter(|value| !value.is_empty()).map_or_else(|| home.join(usual), PathBuf::from)
    };
    let xdg = folder("XDG_CONFIG_HOME", ".config");
    let applications = match std::env::consts::OS {
        "macos" => home.join("Library/Application Support"),
        "windows" => folder("APPDATA", "AppData/Roaming"),
        _ => xdg.clone(),
    };
    vec![
        ("Claude Code", folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")),
        ("Claude Desktop", applications.join("Claude/claude_desktop_config.json")),
        ("Cursor", home.join(".cursor/mcp.json")),
        ("Gemini CLI", home.join(".gemini/settings.json")),
        ("VS Code", applications.join("Code/User/mcp.json")),
        ("OpenCode", xdg.join("opencode/opencode.json")),
        ("OpenCode", xdg.join("opencode/opencode.jsonc")),
        ("Codex", folder("CODEX_HOME", ".codex").join("config.toml")),
    ]
}

/// The folder in which the client of this file starts its servers: the file's project, or else the working folder.
pub fn workspace(file: &Path) -> PathBuf {
    let file = std::path::absolute(file).unwrap_or_default();
    let is_of_user = of_user().iter().any(|(_, path)| *path == file);
    let within = IN_PROJECT.iter().find(|(_, ending)| !is_of_user && file.ends_with(ending));
    let project = within.and_then(|(_, ending)| file.ancestors().nth(Path::new(ending).components().count()));
    project.map_or_else(|| std::env::current_dir().unwrap_or_default(), Path::to_owned)
}

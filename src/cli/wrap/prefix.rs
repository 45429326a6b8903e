//! The words that go before a server's command.

use std::path::{Path, PathBuf};

use crate::cli::clients::is_schemacap;
use crate::cli::{Arguments, Failure, Outcome, proxy};

const PATH_FLAGS: [&str; 3] = ["--log", "--store", "--config"];
/// `wrap` sets the name and the server, and the client talks over standard streams.
const REFUSED_FLAGS: [&str; 4] = ["--name", "--url", "--listen", "--"];

pub struct Prefix {
    program: String,
    flags: Vec<String>,
}

pub enum Wrapping {
    None,
    /// So many words, through `--`, stand before the server's own command.
    Words(usize),
    /// The proxy runs behind a launcher, or for a URL.
    Other,
}

impl Prefix {
    /// A bad flag is refused here, since later it would stop every server, out of the user's sight.
    pub fn new(flags: &[String]) -> Outcome<Self> {
        if let Some(flag) =
            flags.iter().filter_map(|word| word.split('=').next()).find(|flag| REFUSED_FLAGS.contains(flag))
        {
            return Err(Failure(format!("`{flag}` cannot be among the proxy's flags in `wrap`")));
        }
        let program = program()?.into_os_string().into_string();
        let program = program.map_err(|_| Failure("the path of this program is not valid Unicode".into()))?;
        let prefix = Self { program, flags: with_absolute_paths(flags) };
        let line = prefix.words("name").into_iter().chain(["command".to_owned()]).map(Into::into);
        let parsed = Arguments::read(line).map_err(|error| {
            let cause = if error.use_stderr() { error.to_string() } else { "see `schemacap proxy --help`".into() };
            Failure::at("the proxy's flags", cause.lines().next().unwrap_or_default().trim_start_matches("error: "))
        })?;
        proxy::validate(&parsed.config.load_named()?)?;
        Ok(prefix)
    }

    pub fn words(&self, server: &str) -> Vec<String> {
        let name = match server.starts_with('-') {
            true => vec![format!("--name={server}")],
            false => vec!["--name".to_owned(), server.to_owned()],
        };
        [&[self.program.clone(), "proxy".to_owned()], &name[..], &self.flags, &["--".to_owned()]].concat()
    }

    pub fn wrapping(&self, words: &[String]) -> Wrapping {
        let is_ours = |word: &str| word == self.program || is_schemacap(word);
        let start =
            words.windows(2).position(|pair| matches!(pair, [program, verb] if verb == "proxy" && is_ours(program)));
        match (start, words.iter().position(|word| word == "--")) {
            (None, _) => Wrapping::None,
            (Some(0), Some(end)) if end + 1 < words.len() => Wrapping::Words(end + 1),
            (Some(_), _) => Wrapping::Other,
        }
    }
}

/// A whole path, since a desktop client lacks the shell's PATH. A link on the PATH outlives an upgrade, so it is preferred.
fn program() -> Outcome<PathBuf> {
    let own = crate::cli::program::path().map_err(|error| Failure::at("the path of this program", error))?;
    let (real, search) = (own.canonicalize().ok(), std::env::var_os("PATH").unwrap_or_default());
    let name = format!("schemacap{}", std::env::consts::EXE_SUFFIX);
    let mut links =
        std::env::split_paths(&search).filter(|folder| folder.is_absolute()).map(|folder| folder.join(&name));
    Ok(links.find(|link| real.is_some() && link.canonicalize().ok() == real).unwrap_or(own))
}

/// The client starts the proxy in another folder.
fn with_absolute_paths(flags: &[String]) -> Vec<String> {
    let absolute =
        |path: &str| std::path::absolute(path).map_or_else(|_| path.to_owned(), |path| path.display().to_string());
    let value_of = |flag: &str, value: &str| match flag {
        // The client fills in a placeholder.
        _ if value.starts_with(['$', '{', '-']) => value.to_owned(),
        "--profile" if value.contains(['.', '/', '\\']) => {
            let parts =
                value.split(',').map(|part| if Path::new(part).is_file() { absolute(part) } else { part.to_owned() });
            parts.collect::<Vec<_>>().join(",")
        }
        _ if PATH_FLAGS.contains(&flag) => absolute(value),
        _ => value.to_owned(),
    };
    let previous = [""].into_iter().chain(flags.iter().map(String::as_str));
    let word = |(previous, word): (&str, &String)| match word.split_once('=').filter(|_| word.starts_with("--")) {
        Some((flag, value)) => format!("{flag}={}", value_of(flag, value)),
        None => value_of(previous, word),
    };
    previous.zip(flags).map(word).collect()
}

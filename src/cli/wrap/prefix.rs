//! The words that start the proxy, which go before a server's command.

use std::path::{Path, PathBuf};

use crate::cli::config::Config;
use crate::cli::{Arguments, Failure, Outcome, proxy};

const PATH_FLAGS: [&str; 3] = ["--log", "--store", "--config"];
/// `wrap` sets the name and the server, and the client talks over standard streams.
const REFUSED_FLAGS: [&str; 8] =
    ["--name", "--url", "--url-env", "--header", "--header-env", "--bearer-env", "--listen", "--"];

pub struct Prefix {
    program: String,
    flags: Vec<String>,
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
        proxy::validate(&settings(&prefix.words("name", &[]))?)?;
        Ok(prefix)
    }

    pub fn program(&self) -> &str {
        &self.program
    }

    /// The words for a server that now has the `old` ones. Without new flags, only the program's path is renewed.
    pub fn words(&self, server: &str, old: &[&str]) -> Vec<String> {
        let mut words = vec![self.program.clone()];
        match old.split_first().filter(|_| self.flags.is_empty()) {
            Some((_, kept)) => words.extend(kept.iter().map(|word| (*word).to_owned())),
            None if server.starts_with('-') => words.extend(["proxy".to_owned(), format!("--name={server}")]),
            None => words.extend(["proxy", "--name", server].map(str::to_owned)),
        }
        [words, self.flags.clone()].concat()
    }
}

/// The settings of the proxy that `words` start.
pub fn settings(words: &[String]) -> Outcome<Config> {
    let line = words.iter().map(String::as_str).chain(["--", "command"]).map(Into::into);
    let parsed = Arguments::read(line).map_err(|error| {
        let cause = if error.use_stderr() { error.to_string() } else { "see `schemacap proxy --help`".into() };
        Failure::at("the proxy's flags", cause.lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    parsed.config.load_named()
}

/// The value of `--name` among the proxy's words.
pub fn name_in<'w>(words: &[&'w str]) -> Option<&'w str> {
    let apart = words.windows(2).find_map(|pair| if let ["--name", name] = pair { Some(*name) } else { None });
    apart.or_else(|| words.iter().find_map(|word| word.strip_prefix("--name=")))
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

//! A live server, named by a command or a URL.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use super::{Failure, Outcome, output, shell, signals};
use crate::report::printable;
use crate::settings::duration;
use crate::{InputError, Server};

#[derive(clap::Args)]
pub struct ServerFlags {
    /// The command that starts the server, after `--`
    #[arg(last = true, value_name = "COMMAND", conflicts_with = "remote", help_heading = "Server")]
    command: Vec<OsString>,
    /// A server that speaks Streamable HTTP
    #[arg(long, group = "remote", help_heading = "Server")]
    url: Option<String>,
    /// The same, with a URL that is in an environment variable, since it may hold a key
    #[arg(long, value_name = "VARIABLE", group = "remote", help_heading = "Server")]
    url_env: Option<String>,
    /// A header for each request to --url; may be repeated
    #[arg(long, value_name = "NAME: VALUE", requires = "remote", help_heading = "Server")]
    header: Vec<String>,
    /// A header whose value is in an environment variable. With `VARIABLE?` it is left out if that is not set; may be repeated
    #[arg(long, value_name = "NAME=VARIABLE", requires = "remote", help_heading = "Server")]
    header_env: Vec<String>,
    /// Send the token in this environment variable as `Authorization: Bearer TOKEN`
    #[arg(long, value_name = "VARIABLE", requires = "remote", help_heading = "Server")]
    bearer_env: Option<String>,
}

impl ServerFlags {
    pub fn required(&self) -> Outcome<Server> {
        self.server()?.ok_or_else(|| Failure("name a server: `-- COMMAND` or `--url URL`; see --help".into()))
    }

    pub fn server(&self) -> Outcome<Option<Server>> {
        let read =
            |variable| std::env::var(variable).map_err(|_| Failure("the variable for --url-env is not set".into()));
        let url = self.url_env.as_ref().map(read).transpose()?.or_else(|| self.url.clone());
        Ok(match (self.command.split_first(), &url) {
            (Some((program, arguments)), _) => Some(Server::command(program, arguments)),
            (None, Some(url)) => Some(Server::url(url, &self.headers()?)?),
            (None, None) => None,
        })
    }

    /// These flags as they are typed, less a URL's query and the values of headers, which may be secrets.
    pub fn command_line(&self, server: &Server) -> String {
        if !self.command.is_empty() {
            let words = self.command.iter().map(|word| shell::quoted(&word.to_string_lossy()));
            return format!("-- {}", words.collect::<Vec<_>>().join(" "));
        }
        let given =
            self.header.iter().filter_map(|header| Some(("--header", format!("{}: VALUE", header.split_once(':')?.0))));
        let headers = given.chain(self.header_env.iter().map(|header| ("--header-env", header.clone())));
        let flags = [self.url_env.clone().map_or(("--url", server.name()), |variable| ("--url-env", variable))]
            .into_iter()
            .chain(headers)
            .chain(self.bearer_env.iter().map(|variable| ("--bearer-env", variable.clone())));
        flags.map(|(flag, value)| format!("{flag} {}", shell::quoted(&value))).collect::<Vec<_>>().join(" ")
    }

    /// No message quotes a value, since it may be a secret.
    fn headers(&self) -> Outcome<Vec<(String, String)>> {
        let given = self.header.iter().map(|header| {
            let (name, value) = header.split_once(':').ok_or_else(|| Failure("--header takes `Name: value`".into()))?;
            Ok((name.trim().to_owned(), value.trim().to_owned()))
        });
        let is_omitted = |header: &str| {
            let optional = header.split_once('=').and_then(|(_, variable)| variable.trim().strip_suffix('?'));
            optional.is_some_and(|variable| std::env::var(variable).unwrap_or_default().trim().is_empty())
        };
        let from_environment = self.header_env.iter().filter(|header| !is_omitted(header)).map(|header| {
            let (name, variable) =
                header.split_once('=').ok_or_else(|| Failure("--header-env takes `Name=VARIABLE`".into()))?;
            let value = std::env::var(variable.trim().trim_end_matches('?'))
                .map_err(|_| Failure(format!("the variable for the header `{name}` is not set")))?;
            Ok((name.trim().to_owned(), value.trim().to_owned()))
        });
        let bearer = self.bearer_env.iter().map(|variable| {
            Ok(("Authorization".to_owned(), format!("Bearer {}", secret_in(variable, "--bearer-env")?)))
        });
        given.chain(from_environment).chain(bearer).collect()
    }
}

/// The value of the variable that `flag` names. The error does not quote the name, which may be the secret by mistake.
pub fn secret_in(variable: &str, flag: &str) -> Outcome<String> {
    let value =
        std::env::var(variable.trim()).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
    value.ok_or_else(|| Failure(format!("the variable that {flag} names is not set, or is empty")))
}

/// A server whose tools are to be listed.
#[derive(clap::Args)]
pub struct ListingFlags {
    #[command(flatten)]
    pub server: ServerFlags,
    /// How long the server may take to start and list its tools, in seconds or as in 2m
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "60s", help_heading = "Server")]
    pub timeout: Duration,
}

/// Runs `list` with a line of progress on a terminal.
pub fn with_progress<T>(
    server: &Server,
    list: impl FnOnce(&mut dyn FnMut(usize)) -> Result<T, InputError>,
) -> Outcome<T> {
    let (started, on_terminal) = (Instant::now(), std::io::stderr().is_terminal());
    let mut shown = String::new();
    let mut progress = |tools: usize| {
        let seconds = started.elapsed().as_secs();
        let line = format!("waiting for {}: {seconds} s, {tools} tools", printable(&server.name()));
        if on_terminal && seconds > 0 && line != shown {
            output::remark(&format!("{line}\r"));
            shown = line;
        }
    };
    let listed = signals::forward(server, || list(&mut progress))?;
    if !shown.is_empty() {
        output::remark(&format!("{}\r", " ".repeat(shown.chars().count())));
    }
    Ok(listed?)
}

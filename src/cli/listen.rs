//! Where `schemacap proxy` meets its clients: on standard streams, or at an address.

use std::net::TcpListener;
use std::time::Duration;

use super::server::secret_in;
use super::{Failure, Outcome, output};
use crate::Server;
use crate::proxy::{ListenOptions, Session};
use crate::settings::{count, duration};

#[derive(clap::Args)]
pub struct ListenFlags {
    /// Serve Streamable HTTP at /mcp on HOST:PORT; a bare port binds loopback
    #[arg(long, value_name = "ADDRESS", help_heading = "Listening")]
    listen: Option<String>,
    /// A name that Host and Origin may have besides localhost; may be repeated
    #[arg(long, value_name = "NAME", value_parser = host, requires = "listen", help_heading = "Listening")]
    allow_host: Vec<String>,
    /// Serve only requests that carry the bearer token in this environment variable
    #[arg(long, value_name = "VARIABLE", requires = "listen", help_heading = "Listening")]
    require_token_env: Option<String>,
    /// Serve anybody who reaches the address, even outside loopback
    #[arg(long, requires = "listen", conflicts_with = "require_token_env", help_heading = "Listening")]
    no_auth: bool,
    /// The most bytes that a request's body may have [default: 4194304]
    #[arg(long, value_name = "N", value_parser = count, requires = "listen", help_heading = "Listening")]
    max_body_bytes: Option<usize>,
    /// The most sessions and stateless credentials at once [default: 256]
    #[arg(long, value_name = "N", value_parser = count, requires = "listen", help_heading = "Listening")]
    max_sessions: Option<usize>,
    /// A session with nothing open for this long is ended [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "listen", help_heading = "Listening")]
    idle_timeout: Option<Duration>,
    /// How long calls in flight get to finish after a signal [default: 20s]
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "listen", help_heading = "Listening")]
    drain_timeout: Option<Duration>,
}

impl ListenFlags {
    /// The answer is the exit status.
    pub fn serve(&self, session: Session, server: &Server) -> Outcome<i32> {
        let Some(address) = &self.listen else { return Ok(session.run_stdio(server)?) };
        let mut options = ListenOptions::default();
        options.allowed_hosts.clone_from(&self.allow_host);
        options.token =
            self.require_token_env.as_deref().map(|name| secret_in(name, "--require-token-env")).transpose()?;
        options.no_auth = self.no_auth;
        options.max_body_bytes = self.max_body_bytes.unwrap_or(options.max_body_bytes);
        options.max_sessions = self.max_sessions.unwrap_or(options.max_sessions);
        options.idle_timeout = self.idle_timeout.unwrap_or(options.idle_timeout);
        options.drain_timeout = self.drain_timeout.unwrap_or(options.drain_timeout);

        let is_port = address.bytes().all(|byte| byte.is_ascii_digit());
        let address = if is_port { format!("127.0.0.1:{address}") } else { address.clone() };
        let cannot_listen = |error| Failure(format!("cannot listen on {address}: {error}"));
        let socket = TcpListener::bind(&address).map_err(cannot_listen)?;
        let bound = socket.local_addr().map_err(cannot_listen)?;
        options.check(server, bound)?;
        raise_file_limit();
        output::say("schemacap", &format!("listening on http://{bound}/mcp"));
        Ok(session.listen(server, socket, &options)?)
    }
}

/// A session takes sockets and pipes, and the usual soft limit is 256 or 1,024.
fn raise_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        // The most that macOS grants.
        const WANTED: u64 = 10_240;
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        if current.is_some_and(|current| current < WANTED) {
            // Failing costs only capacity.
            let _ =
                setrlimit(Resource::Nofile, Rlimit { current: Some(WANTED.min(maximum.unwrap_or(WANTED))), maximum });
        }
    }
}

fn host(text: &str) -> Result<String, &'static str> {
    let is_name = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    let is_valid = is_name || text.parse::<std::net::Ipv6Addr>().is_ok();
    is_valid.then(|| text.to_owned()).ok_or("expected a name such as mcp.example.com, with no scheme or port")
}

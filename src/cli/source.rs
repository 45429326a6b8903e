//! [`Source`]: where one input comes from, and how it is read.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::server::with_progress;
use super::{Failure, Outcome};
use crate::json::encoding::decode_lossy;
use crate::{Catalog, InputError, MAX_INPUT_BYTES, Server};

#[derive(Clone)]
pub enum Source {
    Stdin,
    File(PathBuf),
    /// With the flags that name it.
    Live(Server, Duration, String),
}

impl Source {
    /// `needs` is what to ask for when a terminal would otherwise wait in silence.
    pub fn of(path: Option<&Path>, needs: &str) -> Outcome<Self> {
        match path {
            None if io::stdin().is_terminal() => Err(Failure(format!("name {needs}, or pipe it in; see --help"))),
            Some(path) if path != Path::new("-") => Ok(Self::File(path.to_owned())),
            _ => Ok(Self::Stdin),
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Stdin => "<stdin>".to_owned(),
            Self::File(path) => path.display().to_string(),
            Self::Live(server, ..) => server.name(),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn catalog(&self) -> Outcome<Result<Catalog, InputError>> {
        match self {
            Self::Live(server, timeout, _) => {
                with_progress(server, |progress| server.catalog(*timeout, progress)).map(Ok)
            }
            Self::File(path) if has_extension(path, &["snap"]) => {
                let bytes = self.read()?;
                // Test runners use the ending too, and their text may well mention schemas.
                let is_json = decode_lossy(&bytes).trim_start().starts_with(['{', '[']);
                Ok(Catalog::parse(&self.name(), bytes).map_err(|mut error| {
                    error.unrelated |= !is_json;
                    error
                }))
            }
            _ => Ok(Catalog::parse(&self.name(), self.read()?)),
        }
    }

    pub fn read(&self) -> Outcome<Vec<u8>> {
        let too_large = || io::Error::other("larger than the limit of 256 MiB");
        let read = |reader: &mut dyn Read, size: u64| {
            let mut bytes = Vec::with_capacity(
                usize::try_from(size).ok().filter(|&size| size <= MAX_INPUT_BYTES).ok_or_else(too_large)? + 1,
            );
            reader.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
            if bytes.len() > MAX_INPUT_BYTES { Err(too_large()) } else { Ok(bytes) }
        };
        let bytes = match self {
            Self::Live(server, timeout, _) => {
                return with_progress(server, |progress| server.list_tools(*timeout, progress)).map(String::into_bytes);
            }
            Self::Stdin => read(&mut io::stdin().lock(), 0),
            Self::File(path) => File::open(path).and_then(|file| read(&mut &file, file.metadata()?.len())),
        };
        bytes.map_err(|error| Failure::at(self.name(), error))
    }
}

pub fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|extension| known.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

//! The files behind the options: the store, the log, and profiles that are not built in.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::error::Mistake;
use crate::cap::Store;
use crate::{MAX_INPUT_BYTES, Profile};

/// The program around the library. WebAssembly has no files of its own, and has to ask its host.
pub trait Host {
    /// The store in `folder`, or else the user's.
    fn store(&self, folder: Option<&Path>) -> Store;
    /// The content of a profile's file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    /// Opens a log, which is made if it is not there.
    fn open_log(&self, path: &Path) -> io::Result<Arc<dyn LogFile>> {
        Ok(Arc::new(File::options().append(true).create(true).open(path)?))
    }
}

/// Where the lines of a log go.
pub trait LogFile: Send + Sync {
    /// Adds a line in one write, so that the lines of several processes do not mix.
    fn append(&self, line: &str) -> io::Result<()>;
    /// The time since 1970.
    fn now(&self) -> Duration {
        SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }
}

impl LogFile for File {
    fn append(&self, line: &str) -> io::Result<()> {
        (&*self).write_all(line.as_bytes())
    }
}

/// The host of a process that has a file system.
pub struct Native;

impl Host for Native {
    fn store(&self, folder: Option<&Path>) -> Store {
        folder.map_or_else(Store::in_user_cache, Store::at)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // One byte past the limit is enough for the parser to refuse the file.
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_INPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// A built-in profile, or else the file whose path starts from `folder`. The file's warnings join `warnings`.
pub(crate) fn load_profile(
    name: &str,
    folder: &Path,
    host: &dyn Host,
    warnings: &mut Vec<String>,
) -> Result<Profile, Mistake> {
    Profile::find(name).or_else(|unknown| {
        let path = folder.join(name);
        let shown = path.display().to_string();
        let bytes = host.read(&path).map_err(|source| match name.contains(['/', '\\', '.']) {
            true => Mistake::UnreadableProfile { name: shown.clone(), source },
            false => Mistake::UnknownProfile(unknown.to_string()),
        })?;
        let profile = Profile::parse(&shown, bytes)?;
        warnings.extend(profile.warnings().iter().map(|warning| format!("{shown}: {warning}")));
        Ok(profile)
    })
}

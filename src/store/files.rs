//! The files under a store. WebAssembly has neither a file system nor a clock, and borrows both from its host.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Starts the name of a file that is still being written.
pub(super) const PARTIAL_PREFIX: &str = ".partial-";

/// What is known of a file without reading it.
#[derive(Clone, Copy, Debug)]
pub struct FileInfo {
    /// Its size.
    pub bytes: u64,
    /// The time since it was written.
    pub age: Duration,
}

/// All that a store asks of the system.
pub trait Files: std::fmt::Debug + Send + Sync {
    /// `None` unless there is a plain file, which a link is not.
    fn info(&self, path: &Path) -> io::Result<Option<FileInfo>>;
    /// The content of a file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    /// Makes the file appear whole, with its folders, for the owner alone. It is needed for `max_age`.
    fn write(&self, path: &Path, bytes: &[u8], max_age: Duration) -> io::Result<()>;
    /// Makes a file new again without writing it. If this fails, it is written.
    fn renew(&self, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
    /// The names of the files and folders in a folder; none if it cannot be read.
    fn names(&self, folder: &Path) -> Vec<String>;
    /// A failure is ignored, since another process may have been quicker.
    fn remove(&self, path: &Path);
}

#[derive(Debug)]
pub(super) struct Disk;

impl Files for Disk {
    fn info(&self, path: &Path) -> io::Result<Option<FileInfo>> {
        match fs::symlink_metadata(path) {
            Ok(found) => Ok(found.is_file().then(|| FileInfo {
                bytes: found.len(),
                age: found.modified().ok().and_then(|when| when.elapsed().ok()).unwrap_or_default(),
            })),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn write(&self, path: &Path, bytes: &[u8], _: Duration) -> io::Result<()> {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        let create = || tempfile::Builder::new().prefix(PARTIAL_PREFIX).tempfile_in(folder);
        let mut partial = create().or_else(|_| create_privately(folder).and_then(|()| create()))?;
        partial.as_file_mut().write_all(bytes)?;
        partial.persist(path).map(drop).map_err(|error| error.error)
    }

    fn renew(&self, path: &Path) -> io::Result<()> {
        fs::File::options().write(true).open(path)?.set_modified(SystemTime::now())
    }

    fn names(&self, folder: &Path) -> Vec<String> {
        fs::read_dir(folder).into_iter().flatten().flatten().flat_map(|entry| entry.file_name().into_string()).collect()
    }

    fn remove(&self, path: &Path) {
        let _ = fs::remove_file(path);
    }
}

/// Makes a folder and its parents for the owner alone.
pub(crate) fn create_privately(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

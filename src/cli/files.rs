//! Writing files so that no failure leaves half of one, and nothing overwritten is lost.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

use super::{Failure, Outcome, output};

/// Writes `bytes` to `path`. What stood there before is first saved in the user's cache folder.
pub fn replace(path: &Path, bytes: &[u8]) -> Outcome<()> {
    let failure = |error: io::Error| Failure::at(path.display(), error);
    if fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0) {
        let original = fs::read(path).map_err(failure)?;
        if original == bytes {
            return Ok(());
        }
        refuse_read_only(path).map_err(failure)?;
        let saved = back_up(path, &original)?;
        write(path, bytes)?;
        output::remark(&format!("wrote {}; the original is saved as {}\n", shown(path), shown(&saved)));
        return Ok(());
    }
    write(path, bytes)
}

/// Removes a file, after saving it in the user's cache folder.
pub fn remove(path: &Path) -> Outcome<()> {
    let failure = |error: io::Error| Failure::at(path.display(), error);
    refuse_read_only(path).map_err(failure)?;
    let saved = back_up(path, &fs::read(path).map_err(failure)?)?;
    fs::remove_file(path).map_err(failure)?;
    output::remark(&format!("removed {}; it is saved as {}\n", shown(path), shown(&saved)));
    Ok(())
}

/// Writes through a symbolic link, and keeps the permissions of a file that exists.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome<()> {
    let written = match fs::metadata(path) {
        Ok(found) if found.is_file() => refuse_read_only(path)
            .and_then(|()| fs::canonicalize(path))
            .and_then(|real| write_atomically(&real, bytes, Some(&found))),
        // A new file has nothing to lose, and a device or a pipe cannot be renamed over.
        _ => fs::write(path, bytes),
    };
    written.map_err(|error| Failure::at(path.display(), error))
}

/// Writes a new file that no more people may read than may read `model`. Its owner may write it again.
pub fn create_like(model: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
        options.mode(fs::metadata(model)?.mode() & 0o666 | 0o600);
    }
    #[cfg(not(unix))]
    let _ = model;
    options.write(true).create_new(true).open(path)?.write_all(bytes)
}

pub fn shown(path: &Path) -> String {
    crate::report::printable(&path.display().to_string()).into_owned()
}

/// A rename would replace it all the same.
fn refuse_read_only(path: &Path) -> io::Result<()> {
    if fs::metadata(path)?.permissions().readonly() { Err(io::Error::other("the file is read-only")) } else { Ok(()) }
}

fn write_atomically(path: &Path, bytes: &[u8], like: Option<&fs::Metadata>) -> io::Result<()> {
    staged(path, bytes, like)?.persist(path).map(drop).map_err(|error| error.error)
}

/// A temporary file beside `path` that holds `bytes`, with the owner and the permissions of `like`.
pub fn staged(path: &Path, bytes: &[u8], like: Option<&fs::Metadata>) -> io::Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut temporary = tempfile::Builder::new().prefix(".schemacap-").tempfile_in(folder)?;
    temporary.as_file_mut().write_all(bytes)?;
    if let Some(like) = like {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away; anyone else keeps the new file as their own.
            let _ = fchown(temporary.as_file(), Some(like.uid()), Some(like.gid()));
        }
        temporary.as_file().set_permissions(like.permissions())?;
    }
    temporary.as_file().sync_all()?;
    Ok(temporary)
}

pub fn back_up(path: &Path, original: &[u8]) -> Outcome<PathBuf> {
    save_in_cache(path, original)
        .map_err(|error| Failure::at(path.display(), format!("left as it is, since no backup could be saved: {error}")))
}

/// The name holds a hash of the content, so one backup never replaces another.
pub fn save_in_cache(path: &Path, original: &[u8]) -> io::Result<PathBuf> {
    let cache = etcetera::choose_base_strategy().map_err(io::Error::other)?.cache_dir();
    let folder = cache.join("schemacap").join("backups");
    fs::create_dir_all(&folder)?;
    let hash: String = Sha256::digest(original).iter().take(8).map(|byte| format!("{byte:02x}")).collect();
    let name: String = path.file_name().unwrap_or_default().to_string_lossy().chars().take(50).collect();
    let saved = folder.join(format!("{hash}-{name}"));
    write_atomically(&saved, original, None)?;
    Ok(saved)
}

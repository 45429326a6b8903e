//! Replaces a file that its client may replace at any moment, and loses neither's edit.

use std::fs;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use crate::cli::{Failure, Outcome, files, output};
use crate::report::printable;

/// How often a client's newer edit is put back, if it keeps writing. Each edit is also among the backups.
const MAX_SWAPS: usize = 8;

/// Replaces the file with `new` if it still holds `old`, which is first saved among the backups.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> Outcome<()> {
    let failure = |error: io::Error| Failure::at(path.display(), error);
    let real = fs::canonicalize(path).map_err(failure)?;
    let metadata = fs::metadata(&real).map_err(failure)?;
    if metadata.permissions().readonly() {
        return Err(Failure::at(path.display(), "the file is read-only"));
    }
    let saved = files::back_up(path, old)?;
    let is_replaced =
        if has_other_names(&metadata) { overwrite(&real, old, new) } else { swap_in(&real, &metadata, old, new) };
    if !is_replaced.map_err(failure)? {
        return Err(Failure::at(path.display(), "left as it is, since another program has just changed it; try again"));
    }
    let line = format!("wrote {}; the original is saved as {}", path.display(), saved.display());
    output::remark(&format!("{}\n", printable(&line)));
    Ok(())
}

#[cfg(unix)]
fn has_other_names(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(not(unix))]
fn has_other_names(_: &fs::Metadata) -> bool {
    false
}

/// Writes into the file itself, since a new file would break its hard links.
fn overwrite(path: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
    let (mut file, mut now) = (fs::File::options().read(true).write(true).open(path)?, Vec::new());
    file.read_to_end(&mut now)?;
    if now == old {
        file.rewind()?;
        file.write_all(new)?;
        file.set_len(new.len() as u64)?;
        file.sync_all()?;
    }
    Ok(now == old)
}

/// A look before a rename leaves a moment for an edit to be lost. So the files change places, the one that came out
/// is read, and it goes back if it is not the one expected.
fn swap_in(path: &Path, like: &fs::Metadata, old: &[u8], new: &[u8]) -> io::Result<bool> {
    let spare = files::staged(path, new, Some(like))?.into_temp_path();
    let (mut expected, mut put) = (old.to_vec(), new.to_vec());
    for round in 0..MAX_SWAPS {
        let taken = swap(&spare, path).and_then(|()| fs::read(&spare));
        let saved = taken.and_then(|taken| {
            if taken == expected { Ok(taken) } else { files::save_in_cache(path, &taken).map(|_| taken) }
        });
        match saved {
            Ok(taken) if taken == expected => return Ok(round == 0),
            Ok(taken) => expected = std::mem::replace(&mut put, taken),
            Err(error) if fs::read(&spare).is_ok_and(|held| held == new) => return Err(error),
            Err(error) => {
                return Err(io::Error::other(format!("{error}; its text is kept as {}", spare.keep()?.display())));
            }
        }
    }
    Ok(false)
}

/// Exchanges two files, in one step where the system can.
fn swap(spare: &Path, path: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, spare, CWD, path, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
    }
    let aside = spare.with_extension("old");
    fs::rename(path, &aside)?;
    // A link never replaces a file, so one that the client has just written stays.
    let linked = fs::hard_link(spare, path);
    let placed = linked.or_else(|error| if path.exists() { Err(error) } else { fs::rename(spare, path) });
    fs::rename(&aside, spare).and(placed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_since_it_was_read_is_not_overwritten() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "the client's edit").unwrap();
        assert!(!overwrite(file.path(), b"as it was read", b"wrapped").unwrap());
        assert_eq!(fs::read(&file).unwrap(), b"the client's edit");
    }
}

//! [`Section`], the folder of the originals that share one pair of limits, and how it is kept within them.
//!
//! Listing a large section is slow, so two small files stand in for it between sweeps. The time of modification of
//! `.swept` is that of the last sweep, and `.size` holds the section's size in bytes.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;

use super::files::{Files, PARTIAL_PREFIX};
use super::reference::{GRANT_EXTENSION, Kind, hash_in};

const SWEPT_FILE: &str = ".swept";
const SIZE_FILE: &str = ".size";
/// The longest time between sweeps while originals are being added.
const SWEEP_INTERVAL: Duration = Duration::from_secs(600);
/// A process that goes on storing writes the size only for each such fraction of the limit.
const UNCOUNTED_FRACTION: u64 = 256;

pub(super) struct Section<'s> {
    pub system: &'s dyn Files,
    pub folder: PathBuf,
    pub max_age: Duration,
    pub max_bytes: u64,
    /// The bytes that this process has added since it last wrote the size. `None` until it has written it once.
    pub uncounted_bytes: &'s Mutex<Option<u64>>,
}

/// A file that is named as an original is.
struct Original {
    hash: String,
    kind: Kind,
    age: Duration,
    bytes: u64,
}

impl Section<'_> {
    pub fn is_new(&self) -> bool {
        self.since_last_sweep().is_none()
    }

    fn since_last_sweep(&self) -> Option<Duration> {
        self.system.info(&self.folder.join(SWEPT_FILE)).ok().flatten().map(|found| found.age)
    }

    /// Counts bytes that were just written, and sweeps if the section is full or a sweep is due.
    ///
    /// Two processes may overwrite each other's count, which the next sweep corrects. A failure only delays a sweep.
    pub fn account_for(&self, added_bytes: u64, kept: &HashSet<String>) {
        let mut uncounted_bytes = self.uncounted_bytes.lock();
        let is_recent = self.since_last_sweep().is_some_and(|time| time < SWEEP_INTERVAL.min(self.max_age));
        let added_bytes = added_bytes.saturating_add(uncounted_bytes.unwrap_or(0));
        if is_recent && uncounted_bytes.is_some() && added_bytes < self.max_bytes / UNCOUNTED_FRACTION {
            *uncounted_bytes = Some(added_bytes);
            return;
        }
        *uncounted_bytes = Some(0);
        let size_file = self.folder.join(SIZE_FILE);
        let recorded = || str::from_utf8(&self.system.read(&size_file).ok()?).ok()?.parse::<u64>().ok();
        let size = is_recent.then(recorded).flatten().map(|size| size.saturating_add(added_bytes));
        let size = size.filter(|&size| size <= self.max_bytes).unwrap_or_else(|| {
            let _ = self.system.write(&self.folder.join(SWEPT_FILE), b"", self.max_age);
            self.sweep(kept)
        });
        // On some file systems, a rename over a file waits for the disk.
        self.system.remove(&size_file);
        let _ = self.system.write(&size_file, size.to_string().as_bytes(), self.max_age);
    }

    /// Removes what has expired, and then the oldest while the section is too large. Returns the size that is left.
    fn sweep(&self, kept: &HashSet<String>) -> u64 {
        let (mut originals, mut grants) = (Vec::new(), HashMap::<String, Vec<PathBuf>>::new());
        for name in self.system.names(&self.folder) {
            let path = self.folder.join(&name);
            let Ok(Some(found)) = self.system.info(&path) else { continue };
            let (hash, extension) = name.split_once('.').unwrap_or_default();
            let kind = Kind::ALL.into_iter().find(|kind| kind.extension() == extension);
            match (hash_in(hash), kind) {
                (Some(hash), Some(kind)) => originals.push(Original { hash, kind, age: found.age, bytes: found.bytes }),
                (Some(hash), None) if extension.ends_with(GRANT_EXTENSION) && found.bytes == 0 => {
                    grants.entry(hash).or_default().push(path);
                }
                _ if name.starts_with(PARTIAL_PREFIX) && found.age > SWEEP_INTERVAL => self.system.remove(&path),
                _ => {}
            }
        }
        originals.sort_by_key(|original| std::cmp::Reverse(original.age));
        let mut size: u64 = originals.iter().map(|original| original.bytes).sum();
        // A tenth more than is needed goes, so that a full section is not swept for every result.
        let goal = if size > self.max_bytes { self.max_bytes - self.max_bytes / 10 } else { self.max_bytes };
        for original in originals.iter().filter(|original| !kept.contains(&original.hash)) {
            if original.age <= self.max_age && size <= goal {
                break;
            }
            size -= original.bytes;
            if self.remove(original) {
                grants.remove(&original.hash).iter().flatten().for_each(|grant| self.system.remove(grant));
            }
        }
        size
    }

    /// Removes a file if its content has the hash in its name, which shows that schemacap wrote it.
    fn remove(&self, Original { hash, kind, age, .. }: &Original) -> bool {
        let path = self.folder.join(kind.file_name(hash));
        let is_ours = self.system.read(&path).is_ok_and(|bytes| kind.hash(&bytes).starts_with(hash));
        // Another process may have stored it again since it was listed.
        let is_removed = is_ours && self.system.info(&path).ok().flatten().is_some_and(|found| found.age >= *age);
        if is_removed {
            self.system.remove(&path);
        }
        is_removed
    }
}

//! Where originals wait to be retrieved.
//!
//! Format 1: `v1/HASH.json` or `v1/HASH.txt` holds the original bytes and nothing else. A file
//! appears by a rename and is checked against its name when read, so processes need no locks.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;

use super::files::{Disk, Files, PARTIAL_PREFIX, create_privately};
use super::query::Query;
use super::reference::{HASH_DIGITS, Kind, SCHEME, hash_in};

const FORMAT_FOLDER: &str = "v1";
const LEDGER_FOLDER: &str = "budgets";
/// The longest that a process which goes on storing waits between sweeps.
const SWEEP_INTERVAL: Duration = Duration::from_secs(600);

/// Why something could not be stored or retrieved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The text is no reference.
    #[error("`{0}` is no reference: expected offload:// and at least 16 hex digits")]
    Malformed(String),
    /// Nothing is stored under the reference.
    #[error("{0} is not in the store: it has expired, or it was stored elsewhere")]
    Unknown(String),
    /// The query does not suit the original.
    #[error("{0}")]
    Query(String),
    /// The store's folder or a file in it cannot be used.
    #[error("the store at {0}: {1}")]
    Io(PathBuf, io::Error),
}

/// A folder of originals, named by their content. Any number of processes may share one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Store {
    /// An original expires this long after it was last stored. By default 7 days.
    pub max_age: Duration,
    /// Above this size, the oldest originals go. By default 1 GiB.
    pub max_bytes: u64,
    /// The program in which [`Query::jq`] runs: the `schemacap` binary, or one whose `main` starts with
    /// `serve_jq`. By default there is none, so no process is started and no filter is offered.
    pub jq_program: Option<PathBuf>,
    /// The folder that a notice's command must name. `None` for the user's own store.
    pub(crate) given_folder: Option<PathBuf>,
    folder: Option<PathBuf>,
    system: Arc<dyn Files>,
    /// When this process last swept, and the size of the store as far as it knows.
    swept: Arc<parking_lot::Mutex<Option<(Duration, u64)>>>,
}

impl Store {
    /// The store in `folder`, which is made when it is first needed.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self { given_folder: Some(folder.clone()), ..Self::on(Arc::new(Disk), folder) }
    }

    /// For the bindings, whose host keeps the files. Not part of the API.
    #[doc(hidden)]
    pub fn on(system: Arc<dyn Files>, folder: PathBuf) -> Self {
        let (max_age, max_bytes) = (Duration::from_secs(7 * 24 * 3600), 1 << 30);
        Self {
            max_age,
            max_bytes,
            jq_program: None,
            given_folder: None,
            folder: Some(folder),
            system,
            swept: Arc::default(),
        }
    }

    /// The store in `schemacap/store` under the user's cache folder.
    pub fn in_user_cache() -> Self {
        let cache = etcetera::choose_base_strategy().ok().map(|folders| folders.cache_dir());
        Self { folder: cache.map(|cache| cache.join("schemacap").join("store")), given_folder: None, ..Self::at("") }
    }

    /// The original behind `reference`, or the part of it that `query` asks for.
    pub fn retrieve(&self, reference: &str, query: &Query) -> Result<Vec<u8>, StoreError> {
        let (kind, original) = self.get(reference)?;
        if query.is_empty() {
            return Ok(original);
        }
        query.answer(kind, &original, self.jq_program.as_deref()).map(String::into_bytes).map_err(StoreError::Query)
    }

    pub(crate) fn get(&self, reference: &str) -> Result<(Kind, Vec<u8>), StoreError> {
        let hash = hash_in(reference).ok_or_else(|| StoreError::Malformed(reference.chars().take(80).collect()))?;
        for kind in [Kind::Json, Kind::Text] {
            let path = self.files()?.join(format!("{hash}.{}", kind.extension()));
            let found = self.system.info(&path).map_err(|error| self.failure(error))?;
            if found.is_some_and(|found| found.age <= self.max_age) {
                let bytes = self.system.read(&path).map_err(|error| self.failure(error))?;
                if !kind.hash(&bytes).starts_with(&hash) {
                    return Err(self.failure(io::Error::other(format!("{SCHEME}{hash} is damaged"))));
                }
                return Ok((kind, bytes));
            }
        }
        Err(StoreError::Unknown(format!("{SCHEME}{hash}")))
    }

    /// Stores an original, and returns its reference.
    pub(crate) fn put(&self, kind: Kind, bytes: &[u8]) -> Result<String, StoreError> {
        if bytes.len() as u64 > self.max_bytes {
            return Err(self.failure(io::Error::other("the original is larger than the store may be")));
        }
        let (files, hash) = (self.files()?, kind.hash(bytes));
        for short in HASH_DIGITS.map(|digits| &hash[..digits]) {
            let path = files.join(format!("{short}.{}", kind.extension()));
            match self.system.read(&path) {
                Ok(stored) if stored == bytes && self.system.renew(&path).is_ok() => {}
                Ok(stored) if stored != bytes && kind.hash(&stored).starts_with(short) => continue,
                _ => {
                    self.make_room(&files, bytes.len() as u64);
                    self.system.write(&path, bytes, self.max_age).map_err(|error| self.failure(error))?;
                }
            }
            return Ok(format!("{SCHEME}{short}"));
        }
        Err(self.failure(io::Error::other("another original has the same hash")))
    }

    /// The file in which the proxies that share `name` keep their budget. The name only lends its hash.
    pub(crate) fn open_ledger(&self, name: &str) -> Result<fs::File, StoreError> {
        let folder = self.files()?.with_file_name(LEDGER_FOLDER);
        let path = folder.join(format!("{}.json", Kind::Text.short_hash(name.as_bytes())));
        let open = |()| fs::File::options().read(true).write(true).create(true).truncate(false).open(path);
        create_privately(&folder).and_then(open).map_err(|error| self.failure(error))
    }

    fn files(&self) -> Result<PathBuf, StoreError> {
        let missing = || self.failure(io::Error::other("the user has no cache folder; name a store"));
        self.folder.as_ref().map(|folder| folder.join(FORMAT_FOLDER)).ok_or_else(missing)
    }

    fn failure(&self, error: io::Error) -> StoreError {
        StoreError::Io(self.folder.clone().unwrap_or_else(|| "~".into()), error)
    }

    fn make_room(&self, files: &Path, needed: u64) {
        let (mut swept, now) = (self.swept.lock(), self.system.now());
        let (when, size) = swept
            .filter(|(when, size)| now.abs_diff(*when) < SWEEP_INTERVAL && size + needed <= self.max_bytes)
            .unwrap_or_else(|| (now, self.sweep(files, needed)));
        *swept = Some((when, size + needed));
    }

    /// Removes what has expired, and the oldest until there is room. Returns the size that is left.
    fn sweep(&self, files: &Path, needed: u64) -> u64 {
        let mut kept = Vec::new();
        for name in self.system.names(files) {
            let path = files.join(&name);
            let Ok(Some(found)) = self.system.info(&path) else { continue };
            // The folder may be shared with files that are not ours.
            let is_original = matches!(name.split_once('.'), Some((hash, "json" | "txt")) if hash_in(hash).is_some());
            let abandoned = name.starts_with(PARTIAL_PREFIX) && found.age > SWEEP_INTERVAL;
            if abandoned || (is_original && found.age > self.max_age) {
                self.system.remove(&path);
            } else if is_original {
                kept.push((found.age, found.bytes, path));
            }
        }
        kept.sort();
        let mut size: u64 = kept.iter().map(|(_, length, _)| length).sum();
        // A tenth more than is needed goes, so that a full store is not swept for every result.
        let goal = if size + needed > self.max_bytes { self.max_bytes - self.max_bytes / 10 } else { self.max_bytes };
        while let Some((_, length, path)) = kept.pop().filter(|_| size + needed > goal) {
            self.system.remove(&path);
            size -= length;
        }
        size
    }
}

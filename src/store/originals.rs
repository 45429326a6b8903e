//! [`Store`], the folder in which originals wait to be retrieved, and [`Batch`], which puts them there.
//!
//! Format 2 has a folder `v2/AGEs-SIZEb` for each pair of limits, so that no process sweeps what was stored under
//! other limits. In it, `HASH.json` or `HASH.txt` holds the original bytes and nothing else. Format 1 had the same
//! files in `v1`, which is still read and never swept. A file appears by a rename and is checked against its name
//! when read, so processes need no locks.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;

use super::files::{Disk, Files, create_privately};
use super::query::Query;
use super::query_error::QueryError;
use super::reference::{HASH_DIGITS, Kind, SCHEME, grant_name, hash_in, hashes_in};
use super::sweep::Section;

const FORMAT_1_FOLDER: &str = "v1";
/// The folder that holds one section for each pair of limits.
pub(crate) const SECTIONS_FOLDER: &str = "v2";
const LEDGER_FOLDER: &str = "budgets";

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
    #[error(transparent)]
    Query(#[from] QueryError),
    /// The store's folder or a file in it cannot be used.
    #[error("the store at {0}: {1}")]
    Io(PathBuf, #[source] io::Error),
}

/// A folder of originals, named by their content. Any number of processes may share one.
///
/// Its two limits apply only to the originals that were stored under the same two. It serves whatever is there.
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
    uncounted_bytes: Arc<parking_lot::Mutex<Option<u64>>>,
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
            uncounted_bytes: Arc::default(),
        }
    }

    /// The store in `schemacap/store` under the user's cache folder.
    pub fn in_user_cache() -> Self {
        Self { folder: user_cache().map(|cache| cache.join("store")), given_folder: None, ..Self::at("") }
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
        let mut failure = None;
        for (section, kind) in self.sections()?.flat_map(|folder| Kind::ALL.map(|kind| (folder.clone(), kind))) {
            let path = section.join(kind.file_name(&hash));
            match self.system.info(&path).and_then(|found| found.map(|_| self.system.read(&path)).transpose()) {
                Ok(Some(bytes)) if kind.hash(&bytes).starts_with(&hash) => return Ok((kind, bytes)),
                Ok(Some(_)) => failure = Some(io::Error::other(format!("{SCHEME}{hash} is damaged"))),
                Ok(None) => {}
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Err(failure.map_or_else(|| StoreError::Unknown(format!("{SCHEME}{hash}")), |error| self.failure(error)))
    }

    /// Whether an original has this reference. Its content is not read.
    pub(crate) fn has(&self, reference: &str) -> bool {
        hash_in(reference).is_some_and(|hash| Kind::ALL.iter().any(|kind| self.has_file(&kind.file_name(&hash))))
    }

    /// Stores an original, and returns its reference.
    pub(crate) fn put(&self, kind: Kind, bytes: &[u8]) -> Result<String, StoreError> {
        self.batch().put(kind, bytes)
    }

    /// For originals that are needed together.
    pub(crate) fn batch(&self) -> Batch<'_> {
        Batch { store: self, kept: HashSet::new(), added_bytes: None }
    }

    /// Records that `caller` was given `reference`, for as long as the original is kept.
    pub(crate) fn grant(&self, reference: &str, caller: &str) -> Result<(), StoreError> {
        let hash = hash_in(reference).ok_or_else(|| StoreError::Malformed(reference.to_owned()))?;
        let path = self.own_section()?.folder.join(grant_name(&hash, caller));
        self.system.write(&path, b"", self.max_age).map_err(|error| self.failure(error))
    }

    /// Whether any process has granted `reference` to `caller`.
    pub(crate) fn is_granted(&self, reference: &str, caller: &str) -> bool {
        hash_in(reference).is_some_and(|hash| self.has_file(&grant_name(&hash, caller)))
    }

    /// The file in which the proxies that share `name` keep their budget. The name only lends its hash.
    pub(crate) fn open_ledger(&self, name: &str) -> Result<fs::File, StoreError> {
        self.hide_from_git()?;
        let folder = self.root()?.join(LEDGER_FOLDER);
        let path = folder.join(format!("{}.json", Kind::Text.short_hash(name.as_bytes())));
        let open = |()| fs::File::options().read(true).write(true).create(true).truncate(false).open(path);
        create_privately(&folder).and_then(open).map_err(|error| self.failure(error))
    }

    fn has_file(&self, name: &str) -> bool {
        let is_in = |section: PathBuf| matches!(self.system.info(&section.join(name)), Ok(Some(_)));
        self.sections().is_ok_and(|mut sections| sections.any(is_in))
    }

    fn root(&self) -> Result<&Path, StoreError> {
        self.folder
            .as_deref()
            .ok_or_else(|| self.failure(io::Error::other("the user has no cache folder; name a store")))
    }

    fn own_section(&self) -> Result<Section<'_>, StoreError> {
        let name = format!("{}s-{}b", self.max_age.as_secs_f64(), self.max_bytes);
        let folder = self.root()?.join(SECTIONS_FOLDER).join(name);
        Ok(Section {
            system: &*self.system,
            folder,
            max_age: self.max_age,
            max_bytes: self.max_bytes,
            uncounted_bytes: &self.uncounted_bytes,
        })
    }

    /// Every folder that holds originals. This process's own is first, and the others are listed only if needed.
    fn sections(&self) -> Result<impl Iterator<Item = PathBuf>, StoreError> {
        let (root, own) = (self.root()?, self.own_section()?.folder);
        let others = std::iter::once(root.join(SECTIONS_FOLDER))
            .flat_map(|parent| self.system.names(&parent).into_iter().map(move |name| parent.join(name)));
        let is_other = {
            let own = own.clone();
            move |folder: &PathBuf| *folder != own && folder.file_name().is_some_and(|name| name != ".gitignore")
        };
        Ok([own].into_iter().chain(others.filter(is_other)).chain([root.join(FORMAT_1_FOLDER)]))
    }

    /// Keeps results out of commits. In a folder that already holds the user's files, only our own part is hidden.
    fn hide_from_git(&self) -> Result<(), StoreError> {
        let root = self.root()?;
        let is_new = |folder: &PathBuf| self.system.names(folder).is_empty();
        let Some(folder) = [root.to_owned(), root.join(SECTIONS_FOLDER)].into_iter().find(is_new) else {
            return Ok(());
        };
        self.system.write(&folder.join(".gitignore"), b"*\n", self.max_age).map_err(|error| self.failure(error))
    }

    fn failure(&self, error: io::Error) -> StoreError {
        StoreError::Io(self.folder.clone().unwrap_or_else(|| "~".into()), error)
    }
}

/// The folder `schemacap` in the user's cache folder.
pub(crate) fn user_cache() -> Option<PathBuf> {
    etcetera::choose_base_strategy().ok().map(|folders| folders.cache_dir().join("schemacap"))
}

/// Originals that are needed together. The store is swept when the batch is dropped, and none of them goes.
pub(crate) struct Batch<'s> {
    store: &'s Store,
    /// The hashes of the originals to spare.
    kept: HashSet<String>,
    /// `None` until a file is written.
    added_bytes: Option<u64>,
}

impl Batch<'_> {
    /// Stores an original, and returns its reference.
    pub fn put(&mut self, kind: Kind, bytes: &[u8]) -> Result<String, StoreError> {
        let Store { system, max_age, max_bytes, .. } = self.store;
        let failure = |error| self.store.failure(error);
        if bytes.len() as u64 > *max_bytes {
            return Err(failure(io::Error::other("the original is larger than the store may be")));
        }
        let (section, hash) = (self.store.own_section()?, kind.hash(bytes));
        for short in HASH_DIGITS.map(|digits| &hash[..digits]) {
            let path = section.folder.join(kind.file_name(short));
            match system.read(&path) {
                Ok(stored) if stored == bytes && system.renew(&path).is_ok() => {}
                Ok(stored) if stored != bytes && kind.hash(&stored).starts_with(short) => continue,
                _ => {
                    if self.added_bytes.is_none() && section.is_new() {
                        self.store.hide_from_git()?;
                    }
                    system.write(&path, bytes, *max_age).map_err(failure)?;
                    *self.added_bytes.get_or_insert(0) += bytes.len() as u64;
                }
            }
            self.kept.insert(short.to_owned());
            return Ok(format!("{SCHEME}{short}"));
        }
        Err(failure(io::Error::other("another original has the same hash")))
    }

    /// Also spares the originals that `text` refers to, which were stored earlier.
    pub fn keep_references_in(&mut self, text: &str) {
        self.kept.extend(hashes_in(text).map(|(_, hash)| hash.to_owned()));
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        if let Some((added_bytes, section)) = self.added_bytes.zip(self.store.own_section().ok()) {
            section.account_for(added_bytes, &self.kept);
        }
    }
}

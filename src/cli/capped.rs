//! The capped copy of a catalog, `NAME.capped.EXT`, which `rewrite --beside` writes and `check` judges.

use std::fs;
use std::path::{Path, PathBuf};

use super::source::Source;
use super::{Failure, Outcome, files, output};
use crate::{Catalog, Limits, RewriteOptions, Rewritten};

const MARK: &str = "capped";

/// Where the copy of `catalog` stands.
pub fn path_of(catalog: &Path) -> PathBuf {
    let mut name = catalog.file_stem().unwrap_or_default().to_owned();
    for part in [MARK.as_ref()].into_iter().chain(catalog.extension()) {
        name.push(".");
        name.push(part);
    }
    catalog.with_file_name(name)
}

pub fn is_copy(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().split('.').skip(1).any(|part| part == MARK))
}

/// Whether a server's list is the copy that stands beside the catalog at `path`, and not that catalog.
pub fn is_copy_of(path: &Path, listed: &str) -> bool {
    let tools = |bytes: &[u8]| {
        let mut whole: serde_json::Value = serde_json::from_slice(bytes).ok()?;
        Some(whole.get_mut("tools").map(serde_json::Value::take).unwrap_or(whole))
    };
    let read = |path: &Path| tools(&fs::read(path).ok()?);
    read(&path_of(path))
        .is_some_and(|copy| Some(&copy) == tools(listed.as_bytes()).as_ref() && Some(copy) != read(path))
}

/// Writes, renews or removes the copy of `catalog`, and says whether it had to.
pub fn update(catalog: &Path, rewritten: Rewritten) -> Outcome<bool> {
    let path = path_of(catalog);
    // A link may have come with a clone, and lead to any file of the user's.
    if path.is_symlink() {
        return Err(Failure::at(path.display(), "is a symbolic link, so no capped copy is written there"));
    }
    let exists = path.exists();
    if !rewritten.is_changed() {
        return if exists { files::remove(&path).map(|()| true) } else { Ok(false) };
    }
    let bytes = rewritten.into_bytes();
    if fs::read(&path).is_ok_and(|old| old == bytes) {
        return Ok(false);
    }
    if exists {
        files::replace(&path, &bytes)?;
    } else {
        files::create_like(catalog, &path, &bytes).map_err(|error| Failure::at(path.display(), error))?;
        output::remark(&format!("wrote {}\n", files::shown(&path)));
    }
    Ok(true)
}

/// What stands beside a catalog.
pub enum CappedCopy {
    Absent,
    /// It is what `rewrite` would write now.
    Current(Catalog),
    Stale(PathBuf),
}

impl CappedCopy {
    pub fn of(source: &Source, catalog: &Catalog, limits: &Limits, options: &RewriteOptions) -> Outcome<Self> {
        let Some(path) = source.path().map(path_of).filter(|path| path.is_file()) else { return Ok(Self::Absent) };
        let copy = Source::File(path.clone());
        let (bytes, rewritten) = (copy.read()?, crate::rewrite(catalog, limits, options));
        if rewritten.is_changed() && rewritten.into_bytes() == bytes {
            return Ok(Self::Current(Catalog::parse(&copy.name(), bytes)?));
        }
        Ok(Self::Stale(path))
    }
}

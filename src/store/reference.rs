//! References, which name an original by the hash of its content.

use sha2::{Digest, Sha256};

pub(super) const SCHEME: &str = "offload://";
/// Notices count against limits, so a hash is short unless another original has the same start.
pub(super) const HASH_DIGITS: [usize; 2] = [16, 24];
pub(super) const GRANT_EXTENSION: &str = "grant";

/// How an original is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Json,
    Text,
}

impl Kind {
    pub(super) const ALL: [Self; 2] = [Self::Json, Self::Text];

    pub(super) fn file_name(self, hash: &str) -> String {
        format!("{hash}.{}", self.extension())
    }

    pub(super) fn extension(self) -> &'static str {
        if self == Self::Json { "json" } else { "txt" }
    }

    pub fn hash(self, bytes: &[u8]) -> String {
        let digest = Sha256::new().chain_update(self.extension()).chain_update(":").chain_update(bytes).finalize();
        digest.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// The reference that an original gets, without storing it.
    pub fn reference(self, bytes: &[u8]) -> String {
        format!("{SCHEME}{}", self.short_hash(bytes))
    }

    pub fn short_hash(self, bytes: &[u8]) -> String {
        self.hash(bytes)[..HASH_DIGITS[0]].to_owned()
    }
}

/// Only hex digits pass, so a reference cannot name anything outside the store.
pub(crate) fn hash_in(reference: &str) -> Option<String> {
    let reference = reference.trim().to_ascii_lowercase();
    let hash = reference.strip_prefix(SCHEME).unwrap_or(&reference);
    ((16..=64).contains(&hash.len()) && hash.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| hash.to_owned())
}

/// The hash of each reference in `text`, after the offset at which the reference starts.
pub(crate) fn hashes_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    memchr::memmem::find_iter(text.as_bytes(), SCHEME).filter_map(|start| {
        let rest = &text[start + SCHEME.len()..];
        let digits = rest.bytes().take_while(u8::is_ascii_hexdigit).count();
        HASH_DIGITS.contains(&digits).then(|| (start, &rest[..digits]))
    })
}

/// The name of the empty file which records that `caller` was given the original with this hash.
pub(super) fn grant_name(hash: &str, caller: &str) -> String {
    format!("{hash}.{:.32}.{GRANT_EXTENSION}", Kind::Text.hash(format!("{hash}:{caller}").as_bytes()))
}

/// The names of the files that serve `reference` to `callers`, for a host that keeps files elsewhere.
pub(crate) fn file_names(reference: &str, callers: &[String]) -> Vec<String> {
    let Some(hash) = hash_in(reference) else { return Vec::new() };
    let originals = Kind::ALL.iter().map(|kind| kind.file_name(&hash));
    originals.chain(callers.iter().map(|caller| grant_name(&hash, caller))).collect()
}

//! References, which name an original by the hash of its content.

use sha2::{Digest, Sha256};

pub(super) const SCHEME: &str = "offload://";
/// Notices count against limits, so a hash is short unless another original has the same start.
pub(super) const HASH_DIGITS: [usize; 2] = [16, 24];

/// How an original is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Json,
    Text,
}

impl Kind {
    pub(super) fn extension(self) -> &'static str {
        if self == Self::Json { "json" } else { "txt" }
    }

    pub(super) fn hash(self, bytes: &[u8]) -> String {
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

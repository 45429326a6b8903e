//! [`Access`]: which of the store's references a session serves.

use parking_lot::Mutex;

use super::bounded::Bounded;
use crate::store::{Store, StoreError, hash_in};

const MAX_REFERENCES: usize = 100_000;

pub(crate) enum Access {
    /// Any, for the one user of a process, who may have got a reference from an earlier process.
    Any,
    /// Those that this session gave out. They end with it, and so with a credential that the server no longer takes.
    Session(Mutex<Bounded<String, ()>>),
    /// Those that any process gave to one of these identities, as the store records it. The server has already
    /// judged the caller's credentials, and the next request may reach another of its processes.
    Granted(Vec<String>),
}

impl Access {
    pub fn of_session() -> Self {
        Self::Session(Mutex::new(Bounded::new(MAX_REFERENCES)))
    }

    pub(super) fn allow(&self, reference: &str, store: &Store) -> Result<(), StoreError> {
        match self {
            Self::Any => {}
            Self::Session(given) => hash_in(reference).iter().for_each(|hash| given.lock().insert(hash, ())),
            Self::Granted(identities) => identities.iter().try_for_each(|caller| store.grant(reference, caller))?,
        }
        Ok(())
    }

    pub(super) fn allows(&self, reference: &str, store: &Store) -> bool {
        hash_in(reference).is_some_and(|hash| match self {
            Self::Any => true,
            Self::Session(given) => given.lock().get(&hash).is_some(),
            Self::Granted(identities) => identities.iter().any(|caller| store.is_granted(reference, caller)),
        })
    }
}

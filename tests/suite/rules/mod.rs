//! Rules, profiles, proofs and calls.

mod calls;
mod errors;
mod profiles;
mod tool_fields;

//! Rules, profiles, proofs and calls.

mod calls;
mod profiles;
mod tool_fields;

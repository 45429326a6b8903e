//! The promises of `rewrite` and `verify`, on random schemas.

use proptest::prelude::*;
use proptest::sample::select;
use schemacap::{Count, Cut, RewriteOptions};
use serde_json::Value;

use crate::generate;
use crate::support::{checked, limits, profiles, rewritten, rules, seeded, validator, verified};

/// Then only objects count, since a call is one.
fn is_object(root: &Value) -> bool {
    root["type"] == "object"
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_rewrite_fits_is_idempotent_and_is_wider(
        old in generate::schema(),
        values in prop::collection::vec(generate::value(), 60),
        depth in 1..9_usize,
        count in select(vec![Count::Json, Count::Json, Count::Written, Count::Containers]),
        cut in select(vec![Cut::Portable, Cut::Portable, Cut::Keep, Cut::Any, Cut::Types]),
        bytes in prop::option::weighted(0.3, 200..900_usize),
    ) {
        let mut limits = limits(if count == Count::Containers { depth.div_ceil(3) } else { depth }, count);
        limits.max_schema_bytes = bytes;
        let mut options = RewriteOptions::default();
        (options.cut, options.prove) = (cut, true);
        let new = rewritten(&old, &limits, &options);

        let left = rules(&new, &limits);
        prop_assert!(left.iter().all(|rule| *rule == "root-not-object"), "{left:?}\n{old}\n{new}");
        prop_assert_eq!(&rewritten(&new, &limits, &options), &new);
        if !rules(&old, &limits).iter().any(|rule| rule.starts_with("max-")) {
            prop_assert_eq!(&new, &old);
        }
        let (was, now) = (validator(&old), validator(&new));
        for value in values.iter().filter(|value| value.is_object() || !is_object(&old) && !is_object(&new)) {
            prop_assert!(!was.is_valid(value) || now.is_valid(value), "{value}\n{old}\n{new}");
        }
    }

    #[test]
    fn a_profile_is_met_by_a_wider_schema(
        mut old in generate::schema(),
        values in prop::collection::vec(generate::value(), 60),
        name in select(vec!["meta", "openai", "anthropic", "gemini", "moonshot", "xai", "codex", "vertex", "local", "fireworks", "all", "common", "gemini-json", "qwen"]),
    ) {
        old.as_object_mut().unwrap().shift_remove("type");
        let mut options = RewriteOptions::default();
        options.prove = true;
        let limits = profiles(name);
        let new = rewritten(&old, &limits, &options);
        prop_assert!(!checked(&new, &limits).has_errors(), "{:?}\n{old}\n{new}", rules(&new, &limits));
        let (was, now) = (validator(&old), validator(&new));
        for call in values.iter().filter(|value| value.is_object()) {
            prop_assert!(!was.is_valid(call) || now.is_valid(call), "{call}\n{old}\n{new}");
        }
    }

    #[test]
    fn a_proof_is_never_wrong(
        old in generate::schema(),
        other in generate::schema(),
        values in prop::collection::vec(generate::value(), 80),
        depth in 2..9_usize,
    ) {
        let wider = rewritten(&old, &limits(depth, Count::Json), &RewriteOptions::default());
        for (old, new) in [(&wider, &old), (&old, &other)] {
            let (verified, was, now) = (verified(old, new), validator(old), validator(new));
            let is_lost = |value: &&Value| was.is_valid(value) && !now.is_valid(value);
            let lost = values.iter().filter(|value| value.is_object() || !is_object(old) && !is_object(new)).find(is_lost);
            prop_assert!(!verified.is_safe() || lost.is_none(), "{lost:?}\n{old}\n{new}");
            prop_assert!(verified.witness.iter().all(|call| is_lost(&call)));
        }
    }
}

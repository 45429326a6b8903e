//! The promises of `rewrite`, on random schemas.

use proptest::prelude::*;
use proptest::sample::select;
use schemacap::{Count, Cut, RewriteOptions};

use crate::generate;
use crate::support::{limits, rewritten, rules, seeded, validator};

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_rewrite_fits_is_idempotent_and_is_wider(
        old in generate::schema(),
        values in prop::collection::vec(generate::value(), 60),
        depth in 1..9_usize,
        count in select(vec![Count::Json, Count::Json, Count::Written, Count::Containers]),
        cut in select(vec![Cut::Keep, Cut::Keep, Cut::Any, Cut::Types]),
    ) {
        let limits = limits(if count == Count::Containers { depth.div_ceil(3) } else { depth }, count);
        let mut options = RewriteOptions::default();
        options.cut = cut;
        let new = rewritten(&old, &limits, &options);

        let left = rules(&new, &limits);
        prop_assert!(left.iter().all(|rule| *rule == "root-not-object"), "{left:?}\n{old}\n{new}");
        prop_assert_eq!(&rewritten(&new, &limits, &options), &new);
        if !rules(&old, &limits).contains(&"max-depth") {
            prop_assert_eq!(&new, &old);
        }
        let (was, now) = (validator(&old), validator(&new));
        // The root keeps `"type": "object"` even where draft 7 ignored it, since a call is an object.
        for value in values.iter().filter(|value| value.is_object() || old["type"] != "object") {
            prop_assert!(!was.is_valid(value) || now.is_valid(value), "{value}\n{old}\n{new}");
        }
    }
}

//! Any bytes as a catalog, a log or a profile: no panic, and what fits comes back byte for byte.
#![no_main]

use schemacap::cap::Tokenizer;
use schemacap::compact::{CompactOptions, Log, Policy};
use schemacap::{Catalog, Limits, Profile, RewriteOptions, check, rewrite};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Profile::parse("fuzz", bytes);
    if let Ok(catalog) = Catalog::parse("fuzz", bytes) {
        let mut limits = Limits::default();
        limits.max_depth = Some(1 + bytes.len() % 6);
        let checked = check(&catalog, &limits);

        let rewritten = rewrite(&catalog, &limits, &RewriteOptions::default());
        let is_changed = rewritten.is_changed();
        let output = rewritten.into_bytes();
        assert_eq!(is_changed, output != bytes);
        assert!(!is_changed || checked.findings.iter().any(|finding| finding.rule == "max-depth"));
    }
    if let Ok(log) = Log::parse("fuzz", bytes) {
        let mut options = CompactOptions::default();
        (options.store, options.tokenizer, options.window) = (None, Tokenizer::Chars4, 50);
        assert!(log.compact(&options).is_ok());
        options.policy = Policy::Naive;
        assert_eq!(log.compact(&options).unwrap().bytes, bytes);
    }
});

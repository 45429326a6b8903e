//! Writes the o200k tables, which the library reads in place. `layout` describes them.

#[cfg(feature = "o200k")]
#[path = "src/tokens/o200k/layout.rs"]
mod layout;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "o200k")]
    tables::write()?;
    Ok(())
}

#[cfg(feature = "o200k")]
mod tables {
    use std::{env, fs, path::PathBuf};

    use regex_syntax::hir::{Class, HirKind};

    use crate::{Result, layout};

    /// The ordinary tokens. Special ones have higher ranks.
    const TOKENS: u32 = 199_998;

    pub fn write() -> Result<()> {
        let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
        let (tokens, slots) = vocabulary()?;
        fs::write(folder.join("o200k_tokens"), tokens)?;
        fs::write(folder.join("o200k_slots"), slots)?;
        fs::write(folder.join("o200k_classes"), classes()?)?;
        Ok(())
    }

    fn vocabulary() -> Result<(Vec<u8>, Vec<u8>)> {
        let source = tiktoken_rs::o200k_base()?;
        let mut tokens = Vec::new();
        let mut slots = vec![0; layout::SLOTS];
        for rank in 0..TOKENS {
            let token = source.decode_bytes(&[rank])?;
            let mut slot = layout::first_slot(&token);
            while *slots.get(slot).ok_or("a token ran past the last slot")? != 0 {
                slot += 1;
            }
            slots[slot] = u32::try_from(tokens.len() << 8)? | u32::from(u8::try_from(token.len())?);
            tokens.extend(token);
        }
        Ok((tokens, slots.into_iter().flat_map(u32::to_le_bytes).collect()))
    }

    fn classes() -> Result<Vec<u8>> {
        let mut classes = vec![0; layout::BLOCKS * layout::BLOCK];
        for (class, pattern) in [
            (layout::UPPER, r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"),
            (layout::LOWER, r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"),
            (layout::NUMBER, r"\p{N}"),
            (layout::SPACE, r"\s"),
            (layout::NEWLINE, r"[\r\n]"),
            (layout::SYMBOL, r"[^\s\p{L}\p{N}]"),
        ] {
            let HirKind::Class(Class::Unicode(set)) = regex_syntax::parse(pattern)?.into_kind() else {
                return Err(format!("{pattern} is not a class").into());
            };
            for code in set.iter().flat_map(|range| range.start() as usize..=range.end() as usize) {
                classes[code] |= class;
            }
        }
        let mut table = Vec::new();
        let mut distinct: Vec<&[u8]> = Vec::new();
        for block in classes.chunks(layout::BLOCK) {
            let number = distinct.iter().position(|&other| other == block).unwrap_or(distinct.len());
            if number == distinct.len() {
                distinct.push(block);
            }
            table.push(u8::try_from(number)?);
        }
        table.extend(distinct.concat());
        Ok(table)
    }
}

//! Reads a JSON file into a `serde_json::Value`, and does nothing else.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = std::fs::read_to_string(std::env::args_os().nth(1).ok_or("name a JSON file")?)?;
    // Freeing the tree is no part of parsing.
    std::mem::forget(std::hint::black_box(serde_json::from_str::<serde_json::Value>(&text)?));
    Ok(())
}

//! Runs wasm-bindgen. Unlike its command, this is held to the right version by the lock file, and needs no HTTP stack.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [module, folder] = paths.as_slice() else { return Err("expected a WebAssembly file and a folder".into()) };
    Bindgen::new()
        .input_path(module)
        .out_name("glue")
        .no_modules(true)?
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(folder)?;

    // The script keeps its instance in variables of its own. As a function, it can replace one that has trapped.
    let path = folder.join("glue.js");
    let script = fs::read_to_string(&path)?;
    let start = "wasm_bindgen.initSync({ module });\nreturn wasm_bindgen;";
    fs::write(path, format!("export function instantiate(module) {{\n{script}\n{start}\n}}\n"))?;
    Ok(fs::rename(folder.join("glue_bg.wasm"), folder.join("schemacap.wasm"))?)
}

//! The files and the clock that JavaScript lends: `System` in `js/system.ts`.

use std::cell::OnceCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use schemacap::cap::Store;
use schemacap::unstable::embed::{FileInfo, Files, Host, LogFile};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type System;
    #[wasm_bindgen(method)]
    fn folder(this: &System, named: Option<&str>) -> String;
    #[wasm_bindgen(method, getter, js_name = maxBytes)]
    fn max_bytes(this: &System) -> Option<u32>;
    #[wasm_bindgen(method, catch)]
    fn info(this: &System, path: &str) -> Result<Option<Info>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn read(this: &System, path: &str) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn write(this: &System, path: &str, bytes: &[u8], seconds: f64) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn append(this: &System, path: &str, text: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn names(this: &System, folder: &str) -> Result<Vec<String>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn remove(this: &System, path: &str) -> Result<(), JsValue>;

    type Info;
    #[wasm_bindgen(method, getter)]
    fn size(this: &Info) -> f64;
    #[wasm_bindgen(method, getter, js_name = mtimeMs)]
    fn modified(this: &Info) -> f64;

    type Thrown;
    #[wasm_bindgen(method, getter)]
    fn message(this: &Thrown) -> String;

    #[wasm_bindgen(js_namespace = Date)]
    fn now() -> f64;
}

thread_local! {
    // A store must be `Send`, which a JavaScript object is not.
    static SYSTEM: OnceCell<System> = const { OnceCell::new() };
}

/// Must come before any other call.
#[wasm_bindgen(js_name = setSystem)]
pub fn set_system(system: System) {
    SYSTEM.with(|cell| drop(cell.set(system)));
}

fn with_system<T>(work: impl FnOnce(&System) -> T) -> T {
    SYSTEM.with(|cell| work(cell.get().expect_throw("setSystem was not called")))
}

fn at<T>(path: &Path, work: impl FnOnce(&System, &str) -> Result<T, JsValue>) -> io::Result<T> {
    with_system(|system| work(system, &path.to_string_lossy()))
        .map_err(|thrown| io::Error::other(thrown.unchecked_into::<Thrown>().message()))
}

fn duration(milliseconds: f64) -> Duration {
    Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or_default()
}

#[derive(Debug)]
pub(crate) struct JsHost;

impl Host for JsHost {
    fn store(&self, folder: Option<&Path>) -> Store {
        let folder = PathBuf::from(with_system(|system| system.folder(folder.and_then(Path::to_str))));
        let mut store = Store::on(Arc::new(Self), folder);
        store.max_bytes = with_system(System::max_bytes).map_or(store.max_bytes, u64::from);
        store
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        at(path, System::read)
    }

    fn open_log(&self, path: &Path) -> io::Result<Arc<dyn LogFile>> {
        let log = JsLog(path.to_owned());
        log.append("")?;
        Ok(Arc::new(log))
    }
}

struct JsLog(PathBuf);

impl LogFile for JsLog {
    fn append(&self, line: &str) -> io::Result<()> {
        at(&self.0, |system, path| system.append(path, line))
    }

    fn now(&self) -> Duration {
        duration(now())
    }
}

impl Files for JsHost {
    fn info(&self, path: &Path) -> io::Result<Option<FileInfo>> {
        let found = at(path, System::info)?;
        Ok(found.map(|found| FileInfo { bytes: found.size() as u64, age: duration(now() - found.modified()) }))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        at(path, System::read)
    }

    fn write(&self, path: &Path, bytes: &[u8], max_age: Duration) -> io::Result<()> {
        at(path, |system, path| system.write(path, bytes, max_age.as_secs_f64()))
    }

    fn names(&self, folder: &Path) -> Vec<String> {
        at(folder, System::names).unwrap_or_default()
    }

    fn remove(&self, path: &Path) {
        let _ = at(path, System::remove);
    }
}

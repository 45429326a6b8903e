//! [`RollingLog`], the log that the proxy keeps without being asked. All of a user's proxies share it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use crate::settings::LogFile;
use crate::store::files::create_privately;
use crate::store::user_cache;

const MAX_BYTES: u64 = 10_000_000;

pub(crate) struct RollingLog {
    pub path: PathBuf,
    max_bytes: u64,
}

impl RollingLog {
    /// `None` if the user has no cache folder.
    pub fn in_user_cache() -> Option<Self> {
        Some(Self { path: user_cache()?.join("proxy.jsonl"), max_bytes: MAX_BYTES })
    }

    fn write(&self, line: &str) -> io::Result<()> {
        let open = || File::options().read(true).write(true).create(true).truncate(false).open(&self.path);
        let mut file = open().or_else(|_| self.path.parent().map_or(Ok(()), create_privately).and_then(|()| open()))?;
        // Closing the file releases the lock.
        fs4::FileExt::lock(&file)?;
        let size = file.seek(SeekFrom::End(0))?;
        if size + line.len() as u64 > self.max_bytes {
            // A tenth more than is needed goes, so that a full log is not moved for every line.
            let mut latest = Vec::new();
            file.seek(SeekFrom::Start(size.saturating_sub(self.max_bytes / 10 * 9)))?;
            file.read_to_end(&mut latest)?;
            let whole_lines = latest.splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default();
            file.rewind()?;
            file.write_all(whole_lines)?;
            file.set_len(whole_lines.len() as u64)?;
        }
        file.write_all(line.as_bytes())
    }
}

impl LogFile for RollingLog {
    /// Nobody asked for this log, so a home folder that cannot be written is no cause for a warning.
    fn append(&self, line: &str) -> io::Result<()> {
        let _ = self.write(line);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_whole_lines_stay() {
        let folder = tempfile::tempdir().unwrap();
        let log = RollingLog { path: folder.path().join("new/log"), max_bytes: 1000 };
        (1000..2000).for_each(|number| log.write(&format!("line {number}\n")).unwrap());
        let text = std::fs::read_to_string(&log.path).unwrap();
        let expected: String = (2000 - text.len() / 10..2000).map(|number| format!("line {number}\n")).collect();
        assert!((850..=1000).contains(&text.len()) && text == expected, "{text}");
    }
}

//! Works on the tools of a large catalog on several threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::{Catalog, Tool};

/// Below this, starting a thread costs more than it saves.
const BYTES_FOR_A_THREAD: usize = 128 << 10;
const MOST_THREADS: usize = 8;

impl Catalog {
    /// What `work` makes of each tool, in the catalog's order.
    pub(crate) fn map_tools<T: Send>(&self, work: impl Fn(&Tool) -> T + Sync) -> Vec<T> {
        let wanted = (self.text().len() / BYTES_FOR_A_THREAD).min(self.tools.len()).min(MOST_THREADS);
        if wanted < 2 {
            return self.tools.iter().map(work).collect();
        }
        let next = AtomicUsize::new(0);
        let take =
            || Some(next.fetch_add(1, Ordering::Relaxed)).and_then(|index| Some((index, work(self.tools.get(index)?))));
        let share = || std::iter::from_fn(take).collect::<Vec<_>>();
        let mut done = thread::scope(|scope| {
            let threads = thread::available_parallelism().map_or(1, usize::from).min(wanted);
            // A thread that cannot be started leaves its share to the others.
            let helpers: Vec<_> =
                (1..threads).filter_map(|_| thread::Builder::new().spawn_scoped(scope, share).ok()).collect();
            let mut done = share();
            for helper in helpers {
                done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            done
        });
        done.sort_unstable_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, made)| made).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_order_of_a_large_catalog() {
        let tool = |n: usize| format!(r#"{{"name":"{n}","title":"{}","inputSchema":{{}}}}"#, "x".repeat(1000));
        let catalog = Catalog::parse("large", (0..600).map(tool).collect::<String>()).unwrap();
        assert_eq!(catalog.map_tools(|tool| tool.name.parse::<usize>().unwrap()), (0..600).collect::<Vec<_>>());
    }
}

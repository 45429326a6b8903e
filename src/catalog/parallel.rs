//! Works on the tools of a large catalog on several threads.

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::{Catalog, Tool};

/// Below this, starting a thread costs more than it saves.
const BYTES_PER_THREAD: usize = 128 << 10;
const MAX_THREADS: usize = 8;
/// As much as a main thread has, so that `json::recurse` seldom needs another segment.
const STACK_BYTES: usize = 8 << 20;

impl Catalog {
    /// What `work` makes of each tool, in the catalog's order.
    pub(crate) fn map_tools<'c, T: Send>(&'c self, work: impl Fn(&'c Tool) -> T + Sync) -> Vec<T> {
        self.map_indices(|index| work(&self.tools[index]))
    }

    /// The same by the index of each tool.
    pub(crate) fn map_indices<T: Send>(&self, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
        let mut threads = (self.text().len() / BYTES_PER_THREAD).min(self.tools.len()).min(MAX_THREADS);
        if threads > 1 {
            threads = threads.min(std::thread::available_parallelism().map_or(1, usize::from));
        }
        map(&Vec::from_iter(0..self.tools.len()), threads, STACK_BYTES, |&index| work(index))
    }
}

fn map<'i, I: Sync, T: Send>(
    items: &'i [I],
    threads: usize,
    stack_bytes: usize,
    work: impl Fn(&'i I) -> T + Sync,
) -> Vec<T> {
    // Not the global pool: it panics if a thread cannot start, and it belongs to the program that calls us.
    match (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).stack_size(stack_bytes).build()) {
        // One tool can outweigh all the others, so each is a job of its own.
        Some(Ok(pool)) => pool.install(|| items.par_iter().with_max_len(1).map(&work).collect()),
        _ => items.iter().map(work).collect(),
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

    #[test]
    fn a_small_catalog_starts_no_thread() {
        let catalog = Catalog::parse("small", r#"{"name":"a","inputSchema":{}}"#.repeat(2)).unwrap();
        assert_eq!(catalog.map_tools(|_| rayon::current_thread_index()), [None, None]);
    }

    #[test]
    #[cfg(target_pointer_width = "64")]
    fn works_on_the_calling_thread_if_no_other_can_start() {
        let run = |stack_bytes| map(&[1, 2], 2, stack_bytes, |&n| (n, rayon::current_thread_index().is_some()));
        assert_eq!(run(STACK_BYTES), [(1, true), (2, true)]);
        assert_eq!(run(1 << 60), [(1, false), (2, false)]);
    }
}

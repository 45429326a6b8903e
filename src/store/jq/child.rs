//! The process in which a filter runs.

use std::ffi::OsString;
use std::io::{self, BufWriter, Read, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use jaq_core::data::JustLut;
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Filter, Vars, compile};
use jaq_json::Val;

use super::limits::FilterError::{self, Refused};
use super::limits::{MAX_MEMORY_BYTES, MAX_TIME, REFUSED, SUBCOMMAND};

const STACK_BYTES: usize = 64 << 20;
const WATCH_INTERVAL: Duration = Duration::from_millis(10);
/// These would tell of the machine.
const WITHHELD: [&str; 3] = ["env", "localtime", "strflocaltime"];

/// Runs a filter, if this process was started for that as a [`Store::jq_program`](crate::cap::Store::jq_program).
///
/// Call it first in `main`, and return the code if there is one. In any other process it does nothing.
#[must_use]
pub fn serve_jq() -> Option<ExitCode> {
    serve_jq_for(std::env::args_os().nth(1).as_ref()).map(ExitCode::from)
}

pub(crate) fn serve_jq_for(first_argument: Option<&OsString>) -> Option<u8> {
    first_argument.filter(|first| *first == SUBCOMMAND)?;
    let Err(cause) = watch() else { return Some(0) };
    let _ = io::stderr().write_all(cause.to_string().as_bytes());
    Some(REFUSED)
}

/// Keeps the time too, since the parent may be killed.
fn watch() -> Result<(), FilterError> {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        // The limit on data stops a huge allocation before it is touched. Either may be lower already.
        for (resource, max) in [(Resource::Core, 0), (Resource::Data, 2 * MAX_MEMORY_BYTES as u64)] {
            let _ = setrlimit(resource, Rlimit { current: Some(max), maximum: Some(max) });
        }
    }
    // A panic in the interpreter is reported below, without its place in the source.
    std::panic::set_hook(Box::new(|_| {}));
    let (start, (sender, outcome)) = (Instant::now(), mpsc::channel());
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(answer()));
    worker?;
    loop {
        match outcome.recv_timeout(WATCH_INTERVAL) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Refused("the filter asks for what cannot be computed".into()));
            }
            Err(_) if start.elapsed() > MAX_TIME => return Err(FilterError::TooSlow),
            Err(_) if memory_stats::memory_stats().is_some_and(|used| used.physical_mem > MAX_MEMORY_BYTES) => {
                return Err(FilterError::TooMuchMemory);
            }
            Err(_) => {}
        }
    }
}

fn answer() -> Result<(), FilterError> {
    let mut request = String::new();
    io::stdin().read_to_string(&mut request)?;
    let (code, data) = request.split_once('\n').ok_or_else(|| Refused("no filter was given".into()))?;
    let filter = compiled(&serde_json::from_str::<String>(code).map_err(io::Error::from)?)?;
    let input = jaq_json::read::parse_single(data.as_bytes())
        .map_err(|error| Refused(format!("a filter cannot read this data: {error}")))?;
    drop(request);

    let (shape, mut out) = (shape_of(&input), BufWriter::with_capacity(64 << 10, io::stdout().lock()));
    for output in filter.id.run((Ctx::<JustLut<Val>>::new(&filter.lut, Vars::new([])), input)) {
        let written = match output.map_err(|exception| exception.get_err().map_err(|other| other.get_halt().ok())) {
            Ok(Val::TStr(text)) => out.write_all(&text).and_then(|()| writeln!(out)),
            Ok(value) => writeln!(out, "{value}"),
            Err(Ok(error)) => {
                return Err(Refused(format!("the filter failed: {}. Its input is {shape}", brief(&error.to_string()))));
            }
            Err(Err(Some(0))) => break,
            Err(Err(_)) => return Err(Refused("the filter halted with an error".into())),
        };
        written?;
    }
    Ok(out.flush()?)
}

fn compiled(code: &str) -> Result<Filter<JustLut<Val>>, FilterError> {
    let extra = load::parse(include_str!("extra.jq"), |parser| parser.defs()).unwrap_or_default();
    let definitions = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()).chain(extra);
    let functions = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    let refusal = |cause: Option<String>| Refused(format!("not a usable filter: {}", cause.unwrap_or_default()));

    // A loader reads no file unless it is given a way to.
    let arena = Arena::default();
    let modules = Loader::new(definitions)
        .load(&arena, File { code, path: () })
        .and_then(|modules| load::import(&modules, |_| Err(String::new())).map(|()| modules))
        .map_err(|errors| refusal(errors.first().and_then(|(_, error)| load_cause(error))))?;
    let compiler = Compiler::default().with_funs(functions.filter(|(name, ..)| !WITHHELD.contains(name)));
    compiler.compile(modules).map_err(|errors| refusal(errors.iter().find_map(|(_, all)| all.first()).map(undefined)))
}

fn load_cause(error: &load::Error<&str>) -> Option<String> {
    let (expected, found) = match error {
        load::Error::Io(_) => return Some("it may not import or include".into()),
        load::Error::Lex(all) => all.first().map(|(expected, found)| (expected.as_str(), found))?,
        load::Error::Parse(all) => all.first().map(|(expected, found)| (expected.as_str(), found))?,
    };
    let place = if found.is_empty() { "the end".to_owned() } else { format!("`{found:.40}`") };
    Some(format!("expected {expected} at {place}"))
}

fn undefined((name, kind): &compile::Error<&str>) -> String {
    match kind {
        compile::Undefined::Filter(arity) => format!("{name:.40}/{arity} is not defined"),
        _ => format!("the {} {name:.40} is not defined", kind.as_str()),
    }
}

/// Enough for the writer of a filter that failed to fix it.
fn shape_of(input: &Val) -> String {
    match input {
        Val::Obj(members) => {
            let keys: Vec<String> = members.keys().take(20).map(Val::to_string).collect();
            format!("an object with the keys {}", brief(&keys.join(", ")))
        }
        Val::Arr(items) => format!("an array of {} items", items.len()),
        Val::TStr(_) => "a string that is not JSON".to_owned(),
        other => brief(&other.to_string()),
    }
}

/// An error quotes whole values, and says what went wrong at its two ends.
fn brief(text: &str) -> String {
    const END_CHARS: usize = 100;
    match (text.char_indices().nth(END_CHARS), text.char_indices().nth_back(END_CHARS)) {
        (Some((head, _)), Some((tail, _))) if head < tail => format!("{} ... {}", &text[..head], &text[tail..]),
        _ => text.to_owned(),
    }
}

//! The `schemacap` command.

fn main() -> std::process::ExitCode {
    schemacap::unstable::run_command(std::env::args_os().collect(), None).into()
}

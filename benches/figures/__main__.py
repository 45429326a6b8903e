"""Prints the figures of the README and the docs as Markdown. See docs/measurements.md.

Exits 1 if a rewrite rejects a valid call or instance, and 2 on bad input or if a server could not be listed.
"""

import argparse
import os
import sys
import traceback
from pathlib import Path

sys.dont_write_bytecode = True

import logs
import servers
from programs import HERE, WORK, Failure, python_environment


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 benches/figures", description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--catalogs", type=folder, metavar="DIR", help="read saved catalogs, and run no server")
    source.add_argument("--no-catalogs", action="store_true", help="measure only the suite or the logs")
    parser.add_argument("--suite", type=folder, metavar="DIR", help="a checkout of the JSON Schema Test Suite")
    parser.add_argument("--logs", type=folder, metavar="DIR", help="a checkout of LogDx, or labelled logs")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the seed of the generated calls (default: 0)")
    given = parser.parse_args()
    if given.no_catalogs and not (given.suite or given.logs):
        parser.error("--no-catalogs needs --suite or --logs")
    return given


def enter_environment() -> None:
    """Starts this command again with the pinned packages, and with the fixed order of sets that rstr depends on."""
    home = WORK / "venv"
    if Path(sys.prefix).resolve() != home.resolve() or os.environ.get("PYTHONHASHSEED") != "0":
        python = python_environment(home, (HERE / "requirements.txt").read_text().split())
        os.execve(python, [str(python), str(HERE), *sys.argv[1:]], {**os.environ, "PYTHONHASHSEED": "0"})


def main() -> int:
    given = options()
    if sys.version_info < (3, 11):
        raise Failure("this command needs Python 3.11 or later")
    enter_environment()
    # These two import the pinned packages.
    import catalogs
    import suite

    # Bad folders are found before the slow work starts.
    groups = suite.read(given.suite) if given.suite else None
    cases = logs.read(given.logs) if given.logs else None
    narrowed: list[str] = []
    missing: list[str] = []
    if not given.no_catalogs:
        files, missing = (catalogs.saved(given.catalogs), []) if given.catalogs else servers.list_all()
        narrowed += catalogs.report(files, missing, given.seed)
    if groups:
        narrowed += suite.report(groups)
    if cases:
        logs.report(cases)
    for line in narrowed:
        print(f"narrowed: {line}", file=sys.stderr)
    return 1 if narrowed else 2 if missing else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (Failure, OSError) as failure:
        print(f"error: {failure}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:  # noqa: BLE001
        # Python's own code for a crash is 1, which here means that a rewrite is narrower.
        traceback.print_exc()
        sys.exit(2)

"""The `schemacap` command."""

import os
import signal
import sys

from . import _native


def main(script: str | None = None) -> int:
    # Python's handler would only note an interrupt, for code that does not run until the command ends.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # On Windows, pip's launcher takes its own suffix off the first argument.
    suffix = ".exe" if os.name == "nt" else ""
    return _native.run_command(["schemacap", *sys.argv[1:]], (script or sys.argv[0]).removesuffix(suffix) + suffix)


if __name__ == "__main__":
    from importlib.metadata import files

    # `wrap` and jq filters start the command again, which this file cannot do.
    scripts = (file for file in files("schemacap") or [] if file.name in ("schemacap", "schemacap.exe"))
    sys.exit(main(next((os.path.normpath(str(file.locate())) for file in scripts), None)))

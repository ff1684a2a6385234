"""The `opkit` command: its start, and the one place where errors become messages."""

from __future__ import annotations

import gc
import os
import re
import sys
from pathlib import Path

from opkit.model.errors import OpkitError


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit status."""
    if arguments[:1] in (["-C"], ["--directory"]) and len(arguments) > 2:
        # As with git and make, -C may also come first.
        arguments = [arguments[2], *arguments[:2], *arguments[3:]]
    # A shell leaves this tilde alone, and a folder named ~ is a trap.
    arguments = [re.sub(r"^(--[\w-]+=)~(?=/|$)", _expand_home, argument) for argument in arguments]
    try:
        try:
            return _dispatch(arguments)
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except BrokenPipeError:
        return 1
    except (OpkitError, OSError) as error:
        from opkit.cli.output import print_error

        failure = error if isinstance(error, OpkitError) else OpkitError(_describe(error))
        print_error(failure)
        return failure.exit_status


def _dispatch(arguments: list[str]) -> int:
    command, *paths = arguments or [""]
    report = "text"
    if paths[-2:] == ["--format", "json"]:
        *paths, _, report = paths
    if command == "validate" and paths and not any(path.startswith("-") for path in paths):
        # Commit hooks and editors make this call, and importing typer would be a quarter of its time.
        from opkit.cli.validation import check_and_report

        return check_and_report([Path(os.path.abspath(path)) for path in paths], report=report)
    from opkit.cli.commands import dispatch

    dispatch(arguments)
    return 0


def _expand_home(match: re.Match[str]) -> str:
    return match[1] + os.path.expanduser("~")


def _describe(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)


def main() -> None:
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        # Packages hold file names as UTF-8, whatever the locale of the machine that made them.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], {**os.environ, "PYTHONUTF8": "1"})
    # A command builds many records and few cycles, so collecting at the default pace is wasted time.
    gc.set_threshold(100_000, 20, 100)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
        # A terminal that lacks a character must not cost the whole report.
        stream.reconfigure(errors="backslashreplace")
        setattr(sys, name, stream)
    status = run(sys.argv[1:])
    # What could not be written is still in the buffer, and exit would report it again.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # The last collection would walk every module only to free what exit frees anyway.
    gc.freeze()
    sys.exit(status)

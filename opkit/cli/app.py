"""The `opkit` command: the table of subcommands, and the one place where errors become messages."""

from __future__ import annotations

import gc
import os
import re
import sys
from importlib import import_module
from typing import Annotated

import typer

from opkit.model.errors import OpkitError
from opkit.model.version import VERSION

# Only the command that is called gets imported: the commit hook pays for every import.
COMMANDS = {
    "new": "new:new",
    "add-unit": "add_unit:add_unit",
    "rename": "rename:rename",
    "show": "show:show",
    "validate": "validate:validate",
    "sync": "sync:sync",
    "explain": "explain:explain",
    "test": "test:test",
    "list": "listing:list_operators",
    "package": "package:package",
    "compile": "compile:compile_kernel",
    "cache": "cache:cache",
    "inspect": "inspect:inspect",
    "install": "install:install",
    "uninstall": "install:uninstall",
    "doctor": "doctor:doctor",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"opkit {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Create, validate, test and package custom operators for Ascend NPUs.

    Example: opkit new my_op && opkit test my_op && opkit package --compute-unit ascend910b
    """


def create_app(names: list[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in names:
        module, function = COMMANDS[name].split(":")
        command = getattr(import_module(f"opkit.cli.{module}"), function)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            # Left to itself, the list of commands cuts each summary short.
            app.command(name, short_help=(command.__doc__ or "").partition("\n")[0])(command)
    return app


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit status."""
    if arguments[:1] in (["-C"], ["--directory"]) and len(arguments) > 2:
        # As with git and make, -C may also come first.
        arguments = [arguments[2], *arguments[:2], *arguments[3:]]
    # A shell leaves this tilde alone, and a folder named ~ is a trap.
    arguments = [re.sub(r"^(--[\w-]+=)~(?=/|$)", _expand_home, argument) for argument in arguments]
    names = arguments[:1] if arguments and arguments[0] in COMMANDS else list(COMMANDS)
    try:
        try:
            create_app([] if arguments == ["--version"] else names)(arguments, prog_name="opkit")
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

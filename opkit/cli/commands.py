"""The table of subcommands."""

from __future__ import annotations

from importlib import import_module
from typing import Annotated

import typer

from opkit.model.version import VERSION

# Only the command that is called gets imported.
COMMANDS = {
    "new": "new:new",
    "add-unit": "add_unit:add_unit",
    "rename": "rename:rename",
    "show": "show:show",
    "validate": "validate:validate",
    "sync": "sync:sync",
    "explain": "explain:explain",
    "test": "test:test",
    "clangd": "clangd:clangd",
    "list": "listing:list_operators",
    "package": "package:package",
    "bind": "bind:bind",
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


def dispatch(arguments: list[str]) -> None:
    names = arguments[:1] if arguments and arguments[0] in COMMANDS else list(COMMANDS)
    create_app([] if arguments == ["--version"] else names)(arguments, prog_name="opkit")

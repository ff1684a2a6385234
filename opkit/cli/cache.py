"""`opkit cache`."""

from __future__ import annotations

from typing import Annotated

import typer

from opkit.actions.cache import Cache
from opkit.actions.pruning import parse_size, prune, size_limit, usage
from opkit.cli.options import Format, FormatOption, ProjectOption
from opkit.cli.output import count, print_json
from opkit.model.errors import UsageError

cache = typer.Typer(rich_markup_mode=None)


@cache.callback(invoke_without_command=True)
def overview(
    context: typer.Context, output_format: FormatOption = Format.TEXT, directory: ProjectOption = None
) -> None:
    """Show or prune the build cache, which all projects share.

    OPKIT_CACHE_DIR sets its folder and OPKIT_CACHE_SIZE its limit.

    Example: opkit cache prune --max-size 2G
    """
    if context.invoked_subcommand is None:
        show(output_format)


@cache.command()
def show(output_format: FormatOption = Format.TEXT, directory: ProjectOption = None) -> None:
    """Show the cache's folder, size and limit."""
    store = Cache()
    used, limit = usage(store), size_limit()
    if output_format is Format.JSON:
        print_json({"path": str(store.folder), "results": used.results, "size": used.size, "limit": limit})
    else:
        print(
            f"{store.folder}: {count(used.results, 'result')}, {_size(used.size)} of at most {_size(limit)}"
        )


@cache.command("prune")
def prune_cache(
    max_size: Annotated[str, typer.Option(metavar="SIZE", help="Such as 500M. Default: the limit.")] = "",
    everything: Annotated[bool, typer.Option("--all", help="Remove all that no running build uses.")] = False,
    output_format: FormatOption = Format.TEXT,
    directory: ProjectOption = None,
) -> None:
    """Remove the results that were used longest ago."""
    if everything and max_size:
        raise UsageError("--all and --max-size exclude each other")
    limit = 0 if everything else parse_size(max_size) if max_size else size_limit()
    store = Cache()
    before = usage(store)
    prune(store, limit)
    if output_format is Format.TEXT:
        print(f"Freed {_size(max(0, before.size - usage(store).size))}")
    show(output_format)


def _size(size: float) -> str:
    unit = min(max(0, (int(size).bit_length() - 1) // 10), 4)
    return f"{size / 1024**unit:.1f} {' KMGT'[unit]}iB" if unit else f"{size} B"

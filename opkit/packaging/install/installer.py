"""The command line of the installer inside a `.run`. The shell header has taken its own options."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from pathlib import Path

from opkit.model.errors import OpkitError
from opkit.packaging.install.operations import Finish, InstallOptions, install, installed_folder, uninstall


def main(finish: Finish | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    # So that temporary folders are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    arguments = vars(_parser().parse_args())
    folder, by_name, in_place = map(arguments.pop, ("folder", "uninstall", "remove_this_folder"))
    options = InstallOptions(**arguments)
    try:
        if in_place:
            uninstall(folder, options)
        elif by_name:
            uninstall(installed_folder(folder.name, options), options)
        else:
            install(folder, options, finish)
    except (OpkitError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return getattr(error, "exit_status", 1)
    except KeyboardInterrupt:
        return 130
    if not options.dry_run:
        # Scripts written for CANN's installer look for this word.
        print("SUCCESS")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="PACKAGE.run", usage="see sh %(prog)s --help", allow_abbrev=False)
    parser.add_argument("folder", type=_folder)
    parser.add_argument("--install-path", type=_folder)
    parser.add_argument("--toolkit", type=_folder)
    parser.add_argument("--jobs", type=_count)
    parser.add_argument("--install-for-all", dest="for_all", action="store_true")
    parser.add_argument("--quiet", "-q", action="store_true")
    for flag in ("--force", "--binary-only", "--dry-run", "--uninstall", "--remove-this-folder"):
        parser.add_argument(flag, action="store_true")
    return parser


def _folder(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("expected a folder")
    # A shell leaves the tilde of --install-path=~/x alone.
    return Path(os.path.abspath(os.path.expanduser(text)))


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("expected a number from 1 up")
    return int(text)


if __name__ == "__main__":
    sys.exit(main())

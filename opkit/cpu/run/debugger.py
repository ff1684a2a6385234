"""Running a worker under gdb, which takes the terminal when it stops and leaves when the call is done."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import NamedTemporaryFile

from opkit.actions.tools import find_program
from opkit.call.settings import Settings
from opkit.cpu.run.library import Library

_SCRIPT = """\
set breakpoint pending on
set confirm off
set pagination off
set print inferior-events off
set print thread-events off
set startup-with-shell off
set disable-randomization off
handle SIGPROF SIGXFSZ nostop noprint nopass
skip -rfunction ^(opkit|AscendC)::
define hook-stop
  if !$_isvoid($_exitcode) || !$_isvoid($_exitsignal)
    quit
  end
end
"""


@contextmanager
def under_gdb(command: Sequence[str], library: Library, settings: Settings) -> Iterator[list[str]]:
    gdb = find_program("gdb", hint="Install gdb.")
    with NamedTemporaryFile("wb", prefix="opkit-", suffix=".gdb") as script:
        script.write(os.fsencode(_SCRIPT + "".join(f"{line}\n" for line in _commands(library, settings))))
        script.flush()
        # Ctrl-C is for gdb, to stop the kernel.
        handler = signal.signal(signal.SIGINT, lambda *_: None)
        try:
            yield [
                gdb,
                "--quiet",
                "-iex",
                "set print symbol-loading off",
                "-x",
                script.name,
                "--args",
                *command,
            ]
        finally:
            signal.signal(signal.SIGINT, handler)


def _commands(library: Library, settings: Settings) -> Iterator[str]:
    for name, path in library.sources.items():
        if not re.search(r'["\\\n]', f"{name}{path}"):
            yield f'set substitute-path "./{name}" "{path}"'
    yield "break opkit_finding"
    yield 'commands\nsilent\nprintf "%s\\n", (char*)&opkit_finding_text\nbacktrace\nend'
    for place in settings.breakpoints.splitlines():
        # The library knows its files by other folders.
        yield f"break {re.sub(r'^.*/(?=[^/]+:[0-9]+$)', '', place)}"
    if library.entry and not settings.breakpoints:
        yield f"tbreak {library.entry}"
    yield "run"

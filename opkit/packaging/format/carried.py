"""The part of opkit that travels inside a package, so that the target machine needs only Python."""

from __future__ import annotations

import re
from collections.abc import Iterator

from opkit.model.resources import PACKAGE

INSTALLER = "opkit.packaging.install.installer"

TRAVELS = (
    "opkit.model",
    "opkit.plan.records",
    "opkit.actions",
    "opkit.packaging",
    "opkit.cann",
)
"""What a package may carry. It imports only the standard library, and runs on Python 3.9."""

# A pattern, because parsing the modules would take longer than writing a small package.
_IMPORT = re.compile(r"^ *(?:from (opkit[\w.]*) import (\([^)]*\)|.*)|import (opkit[\w.]*))", re.MULTILINE)
_SCRIPTS = "packaging/format/scripts"


def travels(module: str) -> bool:
    return any(f"{module}.".startswith(f"{part}.") for part in TRAVELS)


def script(name: str, **values: str) -> bytes:
    """A shell script with each `@NAME@` replaced. The caller quotes the values."""
    template = (PACKAGE / _SCRIPTS / name).read_text(encoding="utf-8")
    filled = re.sub(r"@([A-Z0-9]+)@", lambda match: values[match[1].lower()], template)
    return filled.encode(errors="surrogateescape")


def program(entry: str) -> dict[str, bytes]:
    """The files of a folder or zip file that Python runs as the module `entry`."""
    files = {"__main__.py": f"import runpy\n\nrunpy.run_module({entry!r}, run_name='__main__')\n".encode()}
    pending = [entry]
    while pending:
        parts = pending.pop().split(".")
        name = "/".join(parts) + ".py"
        path = PACKAGE.joinpath(*parts[1:]).with_suffix(".py")
        if name in files or not path.is_file():
            continue
        source = path.read_text(encoding="utf-8")
        files[name] = source.encode()
        files.update({"/".join([*parts[:depth], "__init__.py"]): b"" for depth in range(1, len(parts))})
        pending += filter(travels, _imported_names(source))
    for name in ("launcher.sh", "set_env.bash"):
        files[f"opkit/{_SCRIPTS}/{name}"] = (PACKAGE / _SCRIPTS / name).read_bytes()
    return files


def _imported_names(source: str) -> Iterator[str]:
    """Each name that may be a module."""
    for parent, names, module in _IMPORT.findall(source):
        yield parent or module
        yield from (f"{parent}.{name}" for name in re.findall(r"\w+", names))

"""Changes to users' files: shown as a diff, or written so that no file is ever left half-done."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from opkit.model.diagnostics import display_path
from opkit.model.errors import OpkitError


class Change(NamedTuple):
    path: Path
    old: bytes | None
    """None for a new file."""
    new: bytes
    summary: str = ""

    def diff(self) -> bytes:
        """In the form that `git apply` and `patch -p1` take."""
        from difflib import diff_bytes, unified_diff

        name = os.fsencode(display_path(self.path)).lstrip(b"/")
        old, new = (_lines(content) for content in (self.old or b"", self.new))
        source = b"/dev/null" if self.old is None else b"a/" + name
        lines = diff_bytes(unified_diff, old, new, source, b"b/" + name)
        return b"".join(
            line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines
        )

    def write(self) -> None:
        """Follows a link, and keeps the file's permissions."""
        target = Path(os.path.realpath(self.path))
        staged = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            if self.old is not None and not os.access(target, os.W_OK):
                raise OpkitError(f"cannot write {display_path(self.path)}: it is read-only")
            if target.exists() and target.read_bytes() not in (self.old, self.new):
                raise OpkitError(
                    f"{display_path(self.path)} has changed since it was read", "Run this again."
                )
            target.parent.mkdir(parents=True, exist_ok=True)
            staged.write_bytes(self.new)
            if self.old is not None:
                staged.chmod(target.stat().st_mode)
            staged.replace(target)
        except OSError as error:
            raise OpkitError(f"cannot write {display_path(self.path)}: {error.strerror}") from None
        finally:
            if os.path.lexists(staged):
                staged.unlink()


def _lines(content: bytes) -> list[bytes]:
    *whole, last = content.split(b"\n")
    return [line + b"\n" for line in whole] + [last] * bool(last)

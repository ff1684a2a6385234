"""Printing reports that quote a package from elsewhere."""

from collections.abc import Iterable


def print_lines(lines: Iterable[str]) -> None:
    """Control characters are escaped, so that a name can neither drive the terminal nor forge a line."""
    for line in lines:
        print(line if line.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))

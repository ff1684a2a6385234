"""Inference code, with `opkit::Size` for every integer that can hold a size. No line moves."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from opkit.cpu.inference.declarations import HostDeclaration
from opkit.cpu.inference.flow import Flow, Rewrite, RewriteSite
from opkit.cpu.inference.refusals import NotDerivedError
from opkit.read.cpp.source import first_error, parse

# Where two apply to one expression, the earlier goes outside.
_AROUND = {
    Rewrite.SHOWN: (b"opkit::sized::shown(", b")"),
    Rewrite.BRANCH: (b"opkit::sized::branch(", b")"),
    Rewrite.LIFT: (b"opkit::sized::lift(", b")"),
    Rewrite.TYPE: (b"opkit::sized::Of<", b">"),
}


def retyped(declarations: Sequence[HostDeclaration]) -> list[bytes]:
    """Those of all sources are given together, so that prototypes and definitions change alike."""
    trees = [parse(declaration.text) for declaration in declarations]
    for declaration, tree in zip(declarations, trees, strict=True):
        if tree.has_error:
            raise NotDerivedError(declaration.locate(first_error(tree)), "opkit cannot parse this line")
    try:
        due = list(Flow(trees).sites())
    except RecursionError:
        longest = max(declarations, key=lambda declaration: len(declaration.text))
        raise NotDerivedError(longest.location, "an expression here is nested too deeply") from None
    by_tree: list[list[RewriteSite]] = [[] for _ in trees]
    for site in due:
        if site.change is Rewrite.REFUSE:
            raise NotDerivedError(declarations[site.tree].locate(site.node.start_byte), f"{site.text} here")
        by_tree[site.tree].append(site)
    return [_changed(item.text, sites) for item, sites in zip(declarations, by_tree, strict=True)]


def _changed(text: bytes, sites: Iterable[RewriteSite]) -> bytes:
    edits: set[tuple[int, tuple[int, ...], int, bytes]] = set()
    for site in sites:
        start, end = site.node.byte_range
        if site.change is Rewrite.RENAME:
            edits.add((start, (2,), end, site.text.encode() + b"\n" * text.count(b"\n", start, end)))
        else:
            depth = list(_AROUND).index(site.change)
            before, after = _AROUND[site.change]
            edits |= {(start, (1, -end, depth), start, before), (end, (0, -start, -depth), end, after)}
    pieces, done = [], 0
    for start, _, end, inserted in sorted(edits):
        if start >= done:
            pieces += [text[done:start], inserted]
            done = end
    return b"".join([*pieces, text[done:]])

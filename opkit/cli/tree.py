"""Printing a tree. rich's own lays out each line apart, which takes a third of a second for ops-nn."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opkit.cli.output import console


class Node(NamedTuple):
    label: str
    style: str
    details: str = ""
    children: Sequence[Node] = ()


def print_tree(root: Node) -> None:
    guides = (
        ("├── ", "└── ", "│   ")
        if (sys.stdout.encoding or "").lower().startswith("utf")
        else ("+-- ", "`-- ", "|   ")
    )
    lines = [("", root), *_below(root, "", guides)]
    if not sys.stdout.isatty():
        print("\n".join(f"{guide}{node.label}{node.details}" for guide, node in lines))
        return
    from rich.text import Text

    styled = (Text.assemble(guide, (node.label, node.style), node.details) for guide, node in lines)
    console().print(Text("\n").join(styled), soft_wrap=True)


def _below(parent: Node, indent: str, guides: tuple[str, str, str]) -> Iterator[tuple[str, Node]]:
    fork, end, onward = guides
    for number, node in enumerate(parent.children, 1):
        is_last = number == len(parent.children)
        yield indent + (end if is_last else fork), node
        yield from _below(node, indent + ("    " if is_last else onward), guides)

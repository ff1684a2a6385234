"""Habits that keep the source easy to search and to read."""

import ast
import re
from collections import Counter

from opkit.model.architectures import ARCHITECTURES
from tests.trees import REPOSITORY

SOURCE = REPOSITORY / "opkit"
MODULES = {path: ast.parse(path.read_bytes()) for path in sorted(SOURCE.rglob("*.py"))}


def test_no_two_public_classes_share_a_name():
    names = Counter(
        node.name for tree in MODULES.values() for node in tree.body if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def is_condition(node):
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", "") in ("bool", "any", "all", "isinstance")
    return isinstance(node, ast.Compare) or isinstance(getattr(node, "op", None), ast.Not)


def test_no_condition_is_a_factor():
    products = (
        (f"{path.name}:{node.lineno}", node)
        for path, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)
    )
    assert [place for place, node in products if is_condition(node.left) or is_condition(node.right)] == []


def test_only_the_tables_know_the_numbers_of_architectures():
    """One struct of CANN's has a number in its name."""
    numbers = re.compile(rf"(?<![0-9a-fA-Fx.,])({'|'.join(map(str, ARCHITECTURES))})(?![0-9])")
    code = {
        path: re.sub(r"//.*|FixpipeParamsArch3510", "", path.read_text(encoding="utf-8"))
        for path in SOURCE.rglob("*")
        if path.suffix in (".py", ".h", ".cpp")
    }
    assert sorted(path.name for path, text in code.items() if numbers.search(text)) == [
        "architectures.py",
        "units.py",
    ]

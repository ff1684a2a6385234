"""The two structural rules: imports go one way, and what travels in a package needs only Python."""

import ast
import sys

import pytest

from opkit.packaging.format.carried import TRAVELS, travels
from tests.trees import REPOSITORY

LAYERS = [
    *("model", "edits", "read", "checks", "scaffold", "plan", "actions", "packaging", "cann"),
    *("call", "cpu", "npu", "direct", "api", "testing", "cli"),
]
MODULES = sorted(path for layer in LAYERS for path in (REPOSITORY / "opkit" / layer).rglob("*.py"))


def name_of(path):
    return ".".join(path.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__")


def imports(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_every_package_is_a_layer():
    assert {path.parent.name for path in (REPOSITORY / "opkit").glob("*/__init__.py")} == set(LAYERS)


def test_a_module_imports_only_from_the_layers_above_it():
    upward = [
        f"{name_of(path)} imports {imported}"
        for path in MODULES
        for imported in imports(ast.walk(ast.parse(path.read_bytes())))
        if imported.startswith("opkit.")
        and imported.split(".")[1] not in LAYERS[: LAYERS.index(name_of(path).split(".")[1]) + 1]
    ]
    assert not upward


@pytest.mark.parametrize("layer", [part.split(".")[1] for part in TRAVELS])
def test_what_follows_the_plan_loads_on_a_bare_python_3_9(layer):
    paths = [path for path in MODULES if travels(name_of(path)) and name_of(path).split(".")[1] == layer]
    assert paths
    foreign = [
        f"{name_of(path)} imports {imported}"
        for path in paths
        for imported in imports(ast.parse(path.read_bytes(), feature_version=(3, 9)).body)
        if imported.split(".")[0] not in sys.stdlib_module_names and not travels(imported)
    ]
    # The one module that exists to be imported only with --scheduler.
    assert not [line for line in foreign if not line.endswith("imports distributed")]

"""The two structural rules: imports go one way, and what travels in a package needs only Python."""

import ast
import re
import sys

import pytest

from opkit.packaging.format.carried import TRAVELS, travels
from tests.trees import REPOSITORY

LAYERS = [
    *("model", "edits", "read", "checks", "scaffold", "plan", "actions", "packaging", "cann"),
    *("call", "cpu", "npu", "direct", "extension", "api", "testing", "torch", "cli"),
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


def references(path):
    """The modules that a module imports, and those modules and folders that its strings name."""
    tree = ast.parse(path.read_bytes())
    yield from imports(ast.walk(tree))
    prose = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in prose:
            dotted = re.findall(r"\bopkit\.(\w+)\.\w", node.value)
            folder = re.match(r"(?:opkit/)?(\w+)/[\w/.]+$", node.value)
            if folder and (REPOSITORY / "opkit" / node.value.removeprefix("opkit/")).exists():
                dotted.append(folder[1])
            yield from (f"opkit.{layer}" for layer in dotted if layer in LAYERS)


def test_a_path_in_a_string_is_a_reference(tmp_path):
    (tmp_path / "module.py").write_text(
        'header = PACKAGE / "cpu/native/machine"\nentry = "opkit.cann.finish"'
    )
    assert sorted(references(tmp_path / "module.py")) == ["opkit.cann", "opkit.cpu"]


def test_every_package_is_a_layer():
    assert {path.parent.name for path in (REPOSITORY / "opkit").glob("*/__init__.py")} == set(LAYERS)


def test_a_module_refers_only_to_the_layers_above_it():
    upward = [
        f"{name_of(path)} refers to {imported}"
        for path in MODULES
        for imported in references(path)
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


def test_ruff_allows_later_syntax_only_in_what_does_not_travel():
    settings = (REPOSITORY / "pyproject.toml").read_text(encoding="utf-8")
    later = re.search(r'"opkit/\{(.*?)\}/\*\*" = "py310"', settings)[1].split(",")
    assert not {part.split(".")[1] for part in TRAVELS} & set(later)


def test_tests_mirror_the_source():
    folders = {
        path.parent.name
        for path in (REPOSITORY / "tests").glob("*/**/test_*.py")
        if path.parent.parent.name == "tests"
    }
    assert folders - set(LAYERS) <= {"conformance", "released", "tests"}

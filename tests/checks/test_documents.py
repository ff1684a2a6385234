import json
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator

from opkit.checks.catalog import RuleChoice
from opkit.checks.checker import Checker
from opkit.checks.editing import JsonDraft
from opkit.checks.subjects import ConfigFile
from opkit.checks.sync import sync_unit
from opkit.model.dtypes import DTYPES
from opkit.model.errors import ReadError
from opkit.model.formats import KERNEL_FORMATS
from opkit.read.binary_schema import binary_schema, has_usual_form
from opkit.read.json_document import JsonDocument, containers
from opkit.read.project import Project
from tests.checks.cases import BINARY, Case

FIELDS = ["name", "dtype", "format", "shape", "value", "value_list", "index", "paramType", "simplified_key"]
RARE_FIELDS = ["attrs", "dtypeForBinQuery", "formatForBinQuery", "dtype_match_mode", "optional_input_mode"]
WORDS = st.sampled_from([*FIELDS, *RARE_FIELDS, "ND", "int8", "dynamic"])
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-3, 3)
    | st.just(1.0)
    | WORDS
    | st.text('a"\\]{,:中\n', max_size=4)
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
LAYOUTS = st.sampled_from(
    [{}, {"indent": 2}, {"indent": "\t", "ensure_ascii": False}, {"separators": (",", ":")}]
)


def parse(text):
    return JsonDocument(Path("a.json"), text if isinstance(text, bytes) else text.encode())


def mutate(data, document):
    container = data.draw(st.sampled_from([value for _, value in containers(document)]))
    keys = list(container) if isinstance(container, dict) else list(range(len(container)))
    action = data.draw(st.sampled_from(["add", "remove", "replace", "replace"] if keys else ["add"]))
    if action == "remove":
        del container[data.draw(st.sampled_from(keys))]
    elif action == "replace":
        container[data.draw(st.sampled_from(keys))] = data.draw(VALUES)
    elif isinstance(container, dict):
        container[data.draw(WORDS)] = data.draw(VALUES)
    else:
        container.insert(0, deepcopy(container[-1]) if container else data.draw(VALUES))


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("", 1, 1, "empty"),
        ('{\n  // 注释\n  "a": 1}', 2, 3, "no comments"),
        ('{"中": 1，"b": 2}', 1, 8, "U+FF0C"),
        ('{"a": "b,\n"c": 1}', 1, 10, "not closed"),
        ("{'a': 1}", 1, 2, "single quotes"),
        ('{"a": [1,\n-Infinity]}', 2, 1, "no `-Infinity`"),
        ('{"a": 1\n<<<<<<< HEAD', 2, 1, "merge conflict"),
        ('{\n"a": "中文"}'.encode("gbk"), 2, 7, "not UTF-8"),
        ('{"a": 1}'.encode("utf-16"), 1, 1, "not UTF-8"),
        ('{"a": 1}'.encode("utf-16-le"), 1, 2, "not UTF-8"),
        ("[" * 100_000, 1, 65, "limit of 64"),
        ("[" + "[]," * 600_000, 1, 1, "more values than the limit"),
        ('["]",' * 5000, 1, 321, "limit of 64"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_syntax_errors_name_their_cause(text, line, column, cause):
    with pytest.raises(ReadError) as raised:
        parse(text)
    assert raised.value.diagnostic.location[1:] == (line, column)
    assert cause in raised.value.message


@given(VALUES, LAYOUTS)
def test_every_container_is_found(value, layout):
    document = parse(json.dumps([value], **layout))
    for keys, container in containers(document.data):
        member = document.find(*keys)
        assert json.loads(document.text[member.value_start : member.end]) == container


@given(VALUES, LAYOUTS, st.data())
def test_a_draft_writes_its_data(value, layout, data):
    document = parse("\ufeff " + json.dumps({"a": value, "b": [1.50, {}]}, **layout) + "\r\n")
    draft = JsonDraft(document)
    assert draft.content() == document.content
    for _ in range(3):
        mutate(data, draft.data)
    assert repr(parse(draft.content()).data) == repr(draft.data)


def test_the_schema_follows_the_tables():
    Draft7Validator.check_schema(binary_schema())
    definitions = binary_schema()["definitions"]
    assert definitions["dtype"]["enum"] == [name for name, dtype in DTYPES.items() if dtype.cpp]
    assert definitions["format"]["enum"] == list(KERNEL_FORMATS)


@settings(max_examples=300)
@given(st.data())
def test_the_usual_form_fits_the_schema(data):
    document = Case().data
    assert has_usual_form(document)
    mutate(data, document)
    assert not has_usual_form(document) or Draft7Validator(binary_schema()).is_valid(document)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(Case().write(tmp_path_factory.mktemp("project")))


@settings(max_examples=200)
@given(st.data())
def test_no_document_breaks_the_rules_or_sync(project, data):
    [operator] = project.operators_named("scale")
    document = Case().data
    for _ in range(data.draw(st.integers(1, 3))):
        mutate(data, document)
    file = ConfigFile(project.root / BINARY, operator.folder, operator)
    file.path.write_text(json.dumps(document, indent=1))
    checker = Checker(project, RuleChoice(("all",)))
    found = {item.rule for item in checker.check_file(file).diagnostics}
    try:
        change = sync_unit(project, operator, "ascend910b")
    except ReadError:
        assert "schema" in found
        return
    if change:
        change.path.write_bytes(change.new)
    left = {item.rule for item in checker.check_file(file).diagnostics}
    assert not left & {
        "tensor-count",
        "tensor-slot",
        "attr-count",
        "attr-value-type",
        "attr-order",
        "attr-name",
    }
    assert sync_unit(project, operator, "ascend910b") is None

"""Mistakes, unknown C++ and limits: each is an error at its place, never a guess or a traceback."""

import itertools
import re
import time
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opkit.model.errors import ReadError
from opkit.read.cpp import statements
from tests.read.definitions.sources import PORTS, UNIT, read, source
from tests.read.definitions.test_constructs import CASES, LIST

F2 = "{ge::DT_FLOAT, ge::DT_INT8}"
OVERRIDE = 'OpAICoreConfig c; c.^Input("x").%s; AICore().AddConfig("ascend950", c);'

# A caret marks where the error must point.
MISTAKES = {
    PORTS + 'Output("x").Follow("x"); Output("z").^Follow("x");': "follows its own input",
    (
        f'Input("a").DataType({F2}).Format({{ge::FORMAT_ND, ge::FORMAT_ND}}); '
        f'Input("b").^DataType({{ge::DT_INT8}});'
    ): ("DataType of b has 1, but DataType of a has 2"),
    f'Input("x").DataType({F2}); Output("y").^Follow("xx");': "follows 'xx'.*\nDid you mean x",
    'Output("z").DataType({ge::DT_INT8}); Output("y").^Follow("z");': "not another input",
    f'Input("x").DataType({F2}); ^Output("y");': "y has no DataType",
    f'Input("x").DataType({F2}).^DataTypeList({F2});': "both DataType and DataTypeList",
    'Input("x").^DataTypeList({ge::DT_INT8, ge::DT_INT8});': "repeats an item",
    'Input("x").^DataType({});': "is empty",
    'Input("x").^To(ge::DT_INT8);': "ignores To",
    '^Input("x").Scalar().To("none");': "must name an input",
    f'^Output("y").DataType({F2}).Scalar();': "cannot be a Scalar",
    f'^Output("y").DataType({F2}).InitValue(1);': "either 0 or a ScalarVar",
    'Input("x").^ParamType(IGNORE);': "cannot build a port",
    '^Input("x").DataType({ge::DT_INT8}).Format({ge::FORMAT_END});': "placeholder",
    PORTS + OVERRIDE % "Format({ge::FORMAT_ND})": "x has no DataType on ascend950",
    PORTS + 'Input("x").Format({ge::FORMAT_ND});' + OVERRIDE % "DataType({ge::DT_INT8})": "x has no Format",
    'AICore().^AddConfig("ascend910B");': "not a compute unit.*\nDid you mean ascend910b",
    'OpAICoreConfig c; c.^ExtendCfgInfo("opFile", "a");': "cannot use the key",
    'Attr("a").^String("1\\n[Other]");': "line break",
}
UNKNOWN = {
    'Input("x").DataType({ge::DT_INT8, ^ge::DT_FLOAT32});': "name DT_FLOAT32\nDid you mean DT_FLOAT",
    'Input("x").^Datatype({ge::DT_INT8});': "no method Datatype.*\nDid you mean DataType",
    'Input("x").^DataType({ge::FORMAT_ND});': "cannot convert ge::Format to ge::DataType",
    'if (^getenv("X")) {}': "name getenv",
    "auto p = ^new int;": "new expression",
    "^throw 1;": "throws",
    'int n; Attr("a").^Int(n);': "before it is set",
    'std::vector<int64_t> a{1}, b = std::move(a); Attr("a").^ListInt(a);': "after it was moved",
    'std::vector<int> v; Attr("a").^Int(v[0]);': "outside a list of 0",
    "int n = ^2147483647 + 1;": "overflows",
    "int n = ^1 / 0;": "division by zero",
    'bool b = ^"a" == "a";': "cannot apply ==",
    "std::unordered_set<int> s{1, 2}; ^for (int n : s) {}": "depends on the compiler",
    "auto f = ^[n = 0]() mutable { return ++n; };": "mutable lambdas",
    "struct Guard { ^~Guard() { n++; } int n; }; Guard g;": "destructors",
    'Attr("中")^；': "U.FF1B",
    "int^\u00a0n = 1;": "U.00A0",
    "int n = 1; ^@": "syntax error",
    "\n^#error stop\n": "#error stop",
    "\n^#if 1\n": "has no #endif",
    "\n^#if CHIP(1)\n#endif\n": "cannot evaluate this condition",
    "^/* open": "never closed",
}
UNKNOWN_OUTSIDE = {
    "extern const int N;": "not defined in this file",
    "int N = ^Unknown();": "name Unknown",
    "int N = 1; int other = ^Change(N);": "name Change",
    (
        "template <int K> int F() { return 1; } template <> int ^F<2>() { return 2; } const int N = F<2>();"
    ): "speciali",
    "enum E { A }; int operator+(E, E) { return 5; } const int N = ^A + A;": "overloads operator",
    (
        '#include "gone.h"\n^#ifdef BIG\nconst int N = 2;\n#else\nconst int N = 1;\n#endif'
    ): "whether BIG is defined",
    '#include "gone.h"\n^#if !BIG\n#define N 1\n#endif': "whether BIG is defined",
    "int F() { return 1 ^@; } const int N = F();": "syntax error",
}


def assert_refused(folder, marked, message):
    with pytest.raises(ReadError, match=message) as caught:
        read(folder, marked.replace("^", ""))
    if "^" in marked:
        lines = marked.partition("^")[0].split("\n")
        assert caught.value.diagnostic.location[1:] == (len(lines), len(lines[-1]) + 1)
    return caught.value.diagnostic


@pytest.mark.parametrize("body", MISTAKES, ids=MISTAKES.values())
def test_a_mistake_that_cann_lets_pass(tmp_path, body):
    diagnostic = assert_refused(tmp_path, source(body + UNIT), MISTAKES[body])
    assert diagnostic.rule == "invalid-definition"


@pytest.mark.parametrize("body", UNKNOWN, ids=UNKNOWN.values())
def test_code_without_a_known_value(tmp_path, body):
    assert assert_refused(tmp_path, source(body), UNKNOWN[body]).rule == "unreadable"


@pytest.mark.parametrize("before", UNKNOWN_OUTSIDE, ids=UNKNOWN_OUTSIDE.values())
def test_a_declaration_matters_only_when_it_is_used(tmp_path, before):
    assert read(tmp_path, source(before=before.replace("^", ""))).definitions
    assert_refused(tmp_path, source('Attr("a").Int(N);', before), UNKNOWN_OUTSIDE[before])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (source().replace("OP_ADD(Demo);", "^OP_ADD(Demo)"), "missing semicolon"),
        (source().replace("OP_ADD(Demo);", "OP_ADD(Demo); ^OP_ADD(Demo);"), "registered twice"),
        (source().replace("OP_ADD(Demo)", "^OP_ADD(Dmeo)"), "name Dmeo"),
        (source().replace("namespace ops {", "namespace ops ^{").removesuffix("}\n"), "never closed"),
        ("struct Plain { Plain(const char*) {} }; ^OP_ADD(Plain);", "not a class derived from OpDef"),
        ('#include "gone.h"\n^DEFINE_OP(Demo);', "may register an operator"),
    ],
)
def test_no_operator_is_lost_silently(tmp_path, text, message):
    assert_refused(tmp_path, text, message)


BEYOND_LIMITS = {
    "endless loop": (source("while (true) {}"), "steps"),
    "endless recursion": (source("F();", "void F() { F(); }"), "nested deeper"),
    "deep expression": (source(f"int n = {'(' * 5000}1{')' * 5000};"), "nested too deeply"),
    "huge vector": (source("std::vector<int> v(1000000000);"), "items"),
    "doubling string": (source('std::string s = "a"; for (;;) s += s;'), "items"),
    "nested vectors": (source("std::vector<std::vector<int>> v(60000, std::vector<int>(60000));"), "steps"),
    "doubling macro": (source(f"{'D(' * 40}1{')' * 40};", "#define D(x) x x"), "tokens"),
    "file that includes itself": ('#include "demo_def.cpp"', "nested deeper"),
    "product of lists": (
        source(f"for (int i = 0; i < 40; i++) Input(std::to_string(i).c_str()).DataTypeList({F2});" + UNIT),
        "rows",
    ),
    "much code": (source("1;" * 200_000), "more code"),
    "endless ports": (source("for (int i = 0;; i++) Attr(std::to_string(i).c_str());"), "ports"),
}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("struct Box { int items[Box]; }; Box box{{1}};", "is a type"),
        ("std::array<int, std::string> a = {{1}};", "is a type"),
        ("std::vector<std::vector> v = {{1}};", "needs template arguments"),
    ],
)
def test_code_that_would_not_compile(tmp_path, body, message):
    with pytest.raises(ReadError, match=message):
        read(tmp_path, source(body))


def test_a_fault_of_the_evaluator_is_not_blamed_on_the_user(tmp_path, monkeypatch):
    monkeypatch.setitem(statements.HANDLERS, "if_statement", lambda machine, node, scope: len(5))
    with pytest.raises(ReadError, match=r"(?s)demo_def.cpp:5:1: .*TypeError.*a fault in opkit"):
        read(tmp_path, source("if (true) {}"))


def test_the_parsers_limit_counts_work_and_not_time(tmp_path, monkeypatch):
    clock = itertools.count(step=1000)
    for name in ("thread_time", "process_time", "monotonic"):
        monkeypatch.setattr(time, name, lambda: next(clock))
    unused = "".join(f"int F{n}(int a) {{ return a < {n} ? a * 2 : F0(a); }}\n" for n in range(4000))
    assert read(tmp_path, source(before=unused)).definitions
    assert_refused(tmp_path, source(before="a = ;" * 40_000), "more steps than the limit")


@pytest.mark.parametrize("name", BEYOND_LIMITS)
def test_limits(tmp_path, name):
    assert_refused(tmp_path, *BEYOND_LIMITS[name])


PROGRAMS = [source('Attr("a").ListInt(values());' + PORTS + UNIT, LIST + code) for code in CASES.values()]
_TOKEN_LISTS = [re.findall(r"\s*(?:\w+|::|\S)", program) for program in PROGRAMS]


@settings(max_examples=300)
@given(st.sampled_from(_TOKEN_LISTS), st.randoms(use_true_random=True))
def test_a_damaged_file_is_read_or_refused(tmp_path, tokens, random):
    damaged = list(tokens)
    index = random.randrange(len(tokens))
    damaged[index] = random.choice(
        ["", *(other for other in tokens if other[-1].isalnum() == tokens[index][-1].isalnum())]
    )
    with suppress(ReadError):
        for definition in read(tmp_path, "".join(damaged)).definitions:
            for found in definition.units.values():
                assert all(len(port.dtypes) == len(port.formats) == found.row_count for port in found.ports)

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opkit.model.errors import ReadError
from opkit.read.includes.directives import Directives, Purpose, includes_in
from opkit.read.includes.expressions import evaluate

# Each has a place for a header's name, whether or not the compiler sees a directive there.
LINES = [
    '#include "{}"',
    "#include <{}>",
    '  #  include"{}" // why',
    '#include \\\n  "{}"',
    '#inc\\\nlude "{}"',
    '#include /* c */ "{}"',
    '# /* c */ include "{}"',
    '/* c */ #include "{}"',
    '/* c\n*/ #include "{}"',
    '// #include "{}"',
    '/* #include "{}" */',
    '/*\n#include "{}"\n*/',
    '/*/\n#include "{}"\n*/',
    '// 注释 \\\n#include "{}"',
    '// /*\n#include "{}"',
    'auto s = "/*";\n#include "{}"',
    'auto s = R"x(\n#include "{}"\n)x";',
    'auto s = "#include <{}>";',
    '#define TEXT \\\n#include "{}"',
    "int n = 1'000; char q = '\"';\n#include <{}>",
]
SOURCES = st.lists(st.sampled_from(LINES), max_size=6).map(
    lambda lines: "".join(f"{line.format(f'h{index}.h')}\n" for index, line in enumerate(lines))
)


def names(content):
    return [include.name for include in includes_in("a.cpp", content)]


@given(SOURCES, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\ufeff"]))
def test_the_includes_are_those_that_a_compiler_sees(source, newline, mark):
    content = (mark + source.replace("\n", newline)).encode()
    command = ["g++", "-M", "-MG", "-w", "-nostdinc", "-I/", "-x", "c++", "-"]
    listed = subprocess.run(command, input=content, capture_output=True, check=True).stdout.decode().split()
    assert names(content) == [name for name in listed if name.endswith(".h")]


@settings(max_examples=500)
@given(SOURCES)
def test_the_quick_scan_agrees_with_the_thorough_one(source):
    assert names(source.encode()) == [item.name for item in Directives("a.cpp", source.encode()).includes]


def test_probes_and_computed_names_are_told_apart():
    content = b'#if __has_include("a.h") || __has_include( <b.h> )\n#include HEADER\n#endif\n'
    assert [(item.name, item.purpose) for item in includes_in("a.cpp", content)] == [
        ("a.h", Purpose.PROBE),
        ("b.h", Purpose.PROBE),
        ("HEADER", Purpose.COMPUTED),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('#include "a.h"'.encode("utf-16"), "not UTF-8"),
        (b"#if 1\n" * 100 + b"#include X", "nested deeper"),
        (b"#include X\n#endif\n", "a.cpp:2:1: #endif has no #if"),
    ],
)
def test_what_cannot_be_scanned(content, message):
    with pytest.raises(ReadError, match=message):
        names(content)


class Macros:
    """KNOWN is 3, ABSENT is undefined, and OPEN may be anything."""

    def is_defined(self, name):
        return {b"KNOWN": True, b"ABSENT": False}.get(name)

    def value(self, name):
        return {b"KNOWN": 3, b"ABSENT": 0}.get(name)


OPERATORS = ["||", "&&", "|", "^", "&", "==", "!=", "<", ">=", "+", "-", "*"]
EXPRESSIONS = st.recursive(
    st.sampled_from(
        ["0", "1", "0x10", "7L", "1u", "010", "KNOWN", "ABSENT", "OPEN", "defined OPEN", "defined(KNOWN)"]
    ),
    lambda inner: st.one_of(
        st.builds("({})".format, inner),
        st.builds("{} {}".format, st.sampled_from("!-"), inner),
        st.builds(
            "{} {} {}".format,
            inner,
            st.sampled_from(OPERATORS),
            inner,
        ),
    ),
    max_leaves=8,
)


@settings(max_examples=10)
@given(st.lists(EXPRESSIONS, min_size=30, max_size=30))
def test_a_known_value_is_the_compilers_whatever_the_open_macros_are(expressions):
    source = "".join(f"#if {text}\n1\n#else\n0\n#endif\n" for text in expressions)
    ours = [evaluate(text.encode(), Macros()) for text in expressions]
    for options in ([], ["-DOPEN=5"]):
        command = ["g++", "-E", "-P", "-w", "-DKNOWN=3", *options, "-x", "c++", "-"]
        theirs = subprocess.run(
            command, input=source, capture_output=True, text=True, check=True
        ).stdout.split()
        for text, value, verdict in zip(expressions, ours, theirs, strict=True):
            assert value is None or bool(value) == (verdict == "1"), text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("OPEN && ABSENT", False),
        ("OPEN || KNOWN == 3", True),
        ("OPEN(1, (2)) and 0", False),
        ("OPEN > 1", None),
    ],
)
def test_an_open_macro_need_not_decide(text, value):
    assert evaluate(text.encode(), Macros()) is value

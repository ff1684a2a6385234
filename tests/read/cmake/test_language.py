import contextlib
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opkit.model.errors import ReadError
from opkit.read.cmake.unknown import MARK
from tests.read.cmake.scripts import difference, printed, printed_by_cmake
from tests.trees import write_tree

needs_cmake = pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
DOUBT = 'if("$ENV{UNSEEN}")'


def value(text, folder="/"):
    return printed(f'{text}\nmessage(STATUS "${{R}}")', folder)[-1]


@needs_cmake
def test_random_scripts_give_what_cmake_gives(tmp_path):
    assert [found for seed in range(90) if (found := difference(seed, tmp_path))] == []


@needs_cmake
@pytest.mark.parametrize(
    "text",
    [
        "file(GLOB R ${D}/*)",
        "file(GLOB R RELATIVE ${D} ${D}/**/*.cpp ${D}/*.h)",
        "file(GLOB R LIST_DIRECTORIES false ${D}/[ab]*)",
        "file(GLOB R ${D}/a/../a/?.cpp)",
        "file(GLOB_RECURSE R RELATIVE ${D}/a ${D}/*.cpp)",
        "file(GLOB_RECURSE R ${D}/y.cpp)",
        "file(READ ${D}/b.h R OFFSET 1)",
        "file(STRINGS ${D}/b.h R)",
        'file(STRINGS ${D}/b.h R REGEX "^t")',
        "file(RELATIVE_PATH R ${D}/a/deep ${D}/b.h)",
        "file(RELATIVE_PATH R ${D}/a/deep ${D})",
        "include(${D}/a/more.cmake)",
        "get_filename_component(A a/b DIRECTORY)\nget_filename_component(B /b PATH)\nset(R ${A} ${B})",
        'set(R 1 CACHE STRING "")\nset(R 2 CACHE STRING "")',
        'set(R 1 CACHE STRING "")\nset(R 2 CACHE INTERNAL "")',
        "set(CMAKE_MODULE_PATH ${D}/a)\ninclude(more)\ninclude(more)\ninclude(${D}/none OPTIONAL)",
        "if(EXISTS ${D}/b.h AND IS_DIRECTORY ${D}/a AND NOT IS_DIRECTORY ${D}/b.h)\nset(R 1)\nendif()",
        'set(R -DX="a b" "c\\\nd" $(V) a#b\n[[\ne]])',
        'function(f)\ncmake_parse_arguments(PARSE_ARGV 1 P "" "" L)\nset(R "${P_L}" PARENT_SCOPE)\n'
        'endfunction()\nf(x L "a;b" c)',
        'cmake_language(CALL set R a)\ncmake_language(EVAL CODE "list(APPEND R b)")',
    ],
)
def test_files_and_rare_forms_give_what_cmake_gives(tmp_path, text):
    files = dict.fromkeys(("a/x.cpp", "a/deep/y.cpp", ".hidden"), "")
    files["b.h"] = "one;1\n\ntwo\n"
    files["a/more.cmake"] = "include_guard()\nlist(APPEND R ${CMAKE_CURRENT_LIST_DIR})\nreturn()\nset(R no)"
    folder = write_tree(tmp_path / "tree", files)
    text = f'cmake_minimum_required(VERSION 3.16)\nset(D {folder})\n{text}\nmessage(STATUS "${{R}}<end>\\n")'
    (tmp_path / "script.cmake").write_text(text)
    assert printed(text) == printed_by_cmake(tmp_path / "script.cmake")


@pytest.mark.parametrize(
    "text",
    [
        "execute_process(COMMAND date OUTPUT_VARIABLE R)",
        "find_package(Some)\nset(R ${Some_VERSION})",
        "find_program(R gcc)",
        'math(EXPR R "$ENV{N} + 1")',
        "set(R 1)\nsome_command(OUTPUT R)",
        f"set(R 1)\n{DOUBT}\nset(R 2)\nendif()",
        f"{DOUBT}\nset(A 1)\nendif()\nif(NOT DEFINED A)\nset(R 2)\nendif()",
        f"function(f)\n{DOUBT}\nreturn()\nendif()\nset(R 2 PARENT_SCOPE)\nendfunction()\nf()",
        f"foreach(I 1 2)\nset(R ${{I}})\n{DOUBT}\nbreak()\nendif()\nendforeach()",
        "foreach(I $ENV{LIST})\nset(R 1)\nendforeach()",
        "set($ENV{NAME} 1)",
        "include($ENV{FILE})",
        f"{DOUBT}\nmacro(m)\nset(R 1)\nendmacro()\nelse()\nmacro(m)\nset(R 2)\nendmacro()\nendif()\nm()",
    ],
)
def test_what_is_unknown_is_marked(text):
    assert MARK in value(text)


@pytest.mark.parametrize(
    "text",
    [
        f"{DOUBT}\nset(R 1)\nelse()\nset(R 1)\nendif()",
        'if("$ENV{UNSEEN}" OR TRUE)\nset(R 1)\nendif()',
        f"{DOUBT}\nmessage(FATAL_ERROR no)\nelse()\nset(R 1)\nendif()",
        f"function(f)\n{DOUBT}\nreturn()\nendif()\nendfunction()\nf()\nset(R 1)",
        f"set(L a)\n{DOUBT}\nlist(APPEND L b)\nendif()\n"
        "if(a IN_LIST L AND NOT c IN_LIST L)\nset(R 1)\nendif()",
    ],
)
def test_what_holds_either_way_is_known(text):
    assert value(text) == "1"


def test_no_pattern_takes_exponential_time():
    assert value(f'string(REGEX MATCH "^(a+)+(a|aa)*b$" R {"a" * 500}c)') == ""


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("while(1)\nset(A a b c)\nendwhile()", None, "limit"),
        ("macro(m)\nm()\nendmacro()\nm()", 2, "limit"),
        ("string(REPEAT abc 99999999999 R)", 1, "limit"),
        ("foreach(I RANGE 99999999999)\nendforeach()", 1, "limit"),
        ("\nif(A)\n", 2, "no endif"),
        ("foreach(A)\nendif()", 2, "no block"),
        ("if(A B C)\nendif()", 1, "condition"),
        ("set(A ${B)", 1, "closing brace"),
        ("math(EXPR A 1/0)", 1, "zero"),
        ('string(REGEX MATCH "(" A a)', 1, "regular expression"),
        ("include(none.cmake)", 1, "no file"),
        ('message(FATAL_ERROR "too old")', 1, "too old"),
    ],
)
def test_mistakes_are_located(text, line, cause):
    with pytest.raises(ReadError, match=cause) as raised:
        printed(text)
    assert line in (None, raised.value.diagnostic.location.line)


PIECES = [
    "if(",
    "else()",
    "endif()",
    "set(A ",
    "${A}",
    "${",
    "}",
    "(",
    ")",
    '"',
    "\\",
    "#",
    "\n",
    " ",
    "[[",
    "NOT",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_is_read_or_refused(pieces):
    with contextlib.suppress(ReadError):
        printed("".join(pieces))

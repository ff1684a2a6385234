"""Generator expressions, compared with what CMake generates."""

import shutil
import subprocess

import pytest

from opkit.read.cmake.generator import GeneratorContext, generate

EXPRESSIONS = """
    $<1:a,b> $<0:a> $<BUILD_INTERFACE:a> $<INSTALL_INTERFACE:a> $<IF:1,a,b> $<IF:0,a,b> a>b:c,d
    $<AND:1,1> $<AND:1,0> $<OR:0,0> $<OR:0,1> $<NOT:0> $<NOT:1> $<BOOL:> $<BOOL:off> $<BOOL:x-NOTFOUND> $<BOOL:x>
    $<STREQUAL:a,a> $<STREQUAL:a,A> $<EQUAL:1,1> $<EQUAL:1,2> $<IN_LIST:b,a;b> $<IN_LIST:c,a;b>
    $<LOWER_CASE:aB> $<UPPER_CASE:aB> $<COMMA>$<SEMICOLON>$<ANGLE-R> $<$<NOT:$<CONFIG:Debug>>:-O2>
    $<TARGET_EXISTS:flags> $<TARGET_EXISTS:other> $<TARGET_NAME_IF_EXISTS:flags> $<TARGET_NAME_IF_EXISTS:other>
    $<TARGET_PROPERTY:flags,INTERFACE_NOTE> $<CONFIG> $<CONFIG:release> $<CONFIG:Debug,Release> $<PLATFORM_ID:Linux>
    $<CXX_COMPILER_ID:Clang> $<COMPILE_LANGUAGE:CXX> $<COMPILE_LANGUAGE:C>
    $<COMPILE_LANG_AND_ID:CXX,Clang,GNU> $<COMPILE_LANG_AND_ID:CXX,Clang> $<COMPILE_LANG_AND_ID:C,GNU>
    $<VERSION_LESS:1.9,1.10> $<VERSION_EQUAL:1.0,1> $<VERSION_GREATER:2,2> $<VERSION_GREATER_EQUAL:2,2>
""".split()  # noqa: E501, SIM905
PROJECT = """cmake_minimum_required(VERSION 3.19)
project(generated CXX)
add_library(flags INTERFACE)
set_target_properties(flags PROPERTIES INTERFACE_NOTE noted)
file(GENERATE OUTPUT values CONTENT "{}" TARGET flags)
"""


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs cmake")
def test_each_expression_has_the_value_that_cmake_gives(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT.format("|".join(EXPRESSIONS)))
    options = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_COMPILER=g++", "-DCMAKE_CXX_COMPILER_WORKS=1"]
    subprocess.run(["cmake", *options, "."], cwd=tmp_path, check=True, capture_output=True)
    expected = dict(zip(EXPRESSIONS, (tmp_path / "values").read_text().split("|"), strict=True))

    properties = {("flags", "TYPE"): "INTERFACE_LIBRARY", ("flags", "INTERFACE_NOTE"): "noted"}
    context = GeneratorContext("flags", lambda *key: properties.get(key, ""), pytest.fail)
    assert {text: generate(text, context) for text in EXPRESSIONS} == expected

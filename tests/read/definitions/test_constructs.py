"""The evaluator against a C++ compiler."""

import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.read.definitions.sources import UNIT, signature

_TEXT = Path(__file__).with_name("constructs.txt").read_text(encoding="utf-8")
CASES = dict(case.split("\n", 1) for case in _TEXT.split("\n=== ")[1:])
LIST = "using List = std::vector<int64_t>;\n"
HEADERS = (
    "algorithm array climits cmath cstdint cstdio cstring functional limits map numeric set string tuple"
)


def evaluated(folder, code):
    body = f'Attr("a").AttrType(OPTIONAL).ListInt(values()); {UNIT}'
    return list(signature(folder, body, LIST + code).attributes[0].default)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    program = "".join(f"#include <{name}>\n" for name in [*HEADERS.split(), "unordered_map", "vector"]) + LIST
    program += "".join(f"namespace case{index} {{\n{code}\n}}\n" for index, code in enumerate(CASES.values()))
    program += (
        'void show(List v) { printf("[0"); for (auto x : v) printf(",%lld", (long long)x); puts("]"); }\n'
    )
    program += f"int main() {{ {''.join(f'show(case{index}::values());' for index in range(len(CASES)))} }}"
    binary = tmp_path_factory.mktemp("constructs") / "constructs"
    command = ["c++", "-std=c++17", "-w", "-Wno-narrowing", "-x", "c++", "-", "-o", binary]
    subprocess.run(command, input=program.encode(), check=True)
    lines = subprocess.run([binary], capture_output=True, check=True).stdout.splitlines()
    return {name: json.loads(line)[1:] for name, line in zip(CASES, lines, strict=True)}


@pytest.mark.parametrize("name", CASES)
def test_a_construct_has_the_compilers_value(name, compiled, tmp_path):
    assert evaluated(tmp_path, CASES[name]) == compiled[name]


@given(st.integers(-(2**63) + 1, 2**63 - 1), st.sampled_from([8, 16, 32]), st.booleans())
def test_a_narrowing_cast_keeps_the_low_bits(tmp_path, value, bits, signed):
    low = int.from_bytes(value.to_bytes(8, "little", signed=True)[: bits // 8], "little", signed=signed)
    code = f"List values() {{ return {{static_cast<{'' if signed else 'u'}int{bits}_t>({value})}}; }}"
    assert evaluated(tmp_path, code) == [low]

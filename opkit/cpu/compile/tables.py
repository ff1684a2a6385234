"""The tables of `opkit/model/` as C++ headers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from opkit.model.architectures import ARCHITECTURES, NAMED_ONLY, Architecture
from opkit.model.dtypes import DTYPES
from opkit.model.formats import FORMATS
from opkit.model.instructions import ROUND_MODES, InstructionSet
from opkit.model.names import pascal_case
from opkit.model.units import UNITS

_CUBE_MEMORIES = ("l1", "l0_a", "l0_b", "l0_c", "bias_table", "fixpipe_buffer")


@cache
def generated_headers() -> dict[str, bytes]:
    """By the name under which C++ includes each."""
    headers = {
        "dtypes": _dtypes(),
        "architectures": _architectures(),
        "this_architecture": _this_architecture(),
        "this_core": _this_core(),
        "no_type_macros": _no_type_macros(),
    }
    return {
        f"opkit/generated/{name}.h": "\n".join(["#pragma once", *lines, ""]).encode()
        for name, lines in headers.items()
    }


def _list_macro(name: str, rows: Iterable[Iterable[object]]) -> str:
    return f"#define {name}(X) " + " ".join(f"X({', '.join(map(str, row))})" for row in rows)


def _dtypes() -> Iterator[str]:
    dtypes = DTYPES.values()
    yield _list_macro("OPKIT_DTYPES", ((d.enumerator.removeprefix("DT_"), d.code, d.bits) for d in dtypes))
    yield _list_macro("OPKIT_FORMATS", ([name] for name in (*FORMATS, "END")))
    simulated = ((pascal_case(d.name), d.code, d.bits, d.cpp) for d in dtypes if d.simulated)
    yield _list_macro("OPKIT_ELEMENT_TYPES", simulated)
    yield f"#define OPKIT_UNDEFINED_DTYPE {DTYPES['undefined'].code}"


def _scalar_facts(architecture: Architecture) -> dict[str, int]:
    """With the cube's memories, which are alike in all the units of an architecture."""
    facts = {name: value for name, value in architecture._asdict().items() if isinstance(value, int)}
    platform = next((unit.platform for unit in UNITS.values() if unit.architecture is architecture), None)
    return facts | {name: getattr(platform, name) if platform else 0 for name in _CUBE_MEMORIES}


def _architectures() -> Iterator[str]:
    """For code that is compiled once and serves every architecture."""
    rows = list(map(_scalar_facts, ARCHITECTURES.values()))
    yield _list_macro(
        "OPKIT_ARCHITECTURE_NUMBERS", ([number] for number in sorted({*ARCHITECTURES, *NAMED_ONLY}))
    )
    yield "namespace opkit {\nstruct Architecture {"
    yield from (
        f"    {'bool' if isinstance(value, bool) else 'unsigned'} {name};" for name, value in rows[0].items()
    )
    yield "};\ninline constexpr Architecture architectures[] = {"
    yield from (f"    {{{', '.join(str(int(value)) for value in row.values())}}}," for row in rows)
    yield "};\n}"


def _this_architecture() -> Iterator[str]:
    """For kernels. Dtypes and formats are macros there, because kernels test them in `#if`."""
    yield from (f"#define {dtype.enumerator} {dtype.code}" for dtype in DTYPES.values())
    yield f"#define DT_MAX {max(dtype.code for dtype in DTYPES.values()) + 1}"
    yield from (f"#define FORMAT_{name} {code}" for name, code in {**FORMATS, "MAX": 255}.items())
    yield '#ifndef __NPU_ARCH__\n#error "opkit: define __NPU_ARCH__"'
    for number, architecture in ARCHITECTURES.items():
        yield f"#elif __NPU_ARCH__ == {number}\n#define __CCE_AICORE__ {architecture.cce_aicore}"
        for name, value in _scalar_facts(architecture).items():
            yield f"#define OPKIT_ARCH_{name.upper()} {int(value)}"
        yield from _instructions(architecture.instructions)
    yield '#else\n#error "opkit: the CPU runtime does not know this __NPU_ARCH__"\n#endif'


def _no_type_macros() -> Iterator[str]:
    """For a direct launch, whose host code has enumerators of these names."""
    yield from (f"#undef {name}" for name in (*(dtype.enumerator for dtype in DTYPES.values()), "DT_MAX"))
    yield from (f"#undef FORMAT_{name}" for name in (*FORMATS, "MAX"))


def _this_core() -> Iterator[str]:
    for number, architecture in ARCHITECTURES.items():
        for test, macros in (("!", architecture.macros), ("", architecture.cube_macros)):
            yield f"#if __NPU_ARCH__ == {number} && {test}defined(OPKIT_CUBE_SIDE)"
            yield from (f"#define {macro} 1" for macro in macros.split())
            yield "#endif"


def _instructions(instructions: InstructionSet) -> Iterator[str]:
    sets = ((name, _bits(dtypes)) for name, dtypes in instructions._asdict().items() if name != "casts")
    yield _list_macro("OPKIT_SUPPORTED_DTYPES", sets)
    casts = (
        (_bits(sources), _bits(results), sum(1 << ROUND_MODES.index(mode) for mode in modes))
        for sources, results, modes in instructions.casts
    )
    yield _list_macro("OPKIT_CAST_RULES", casts)


def _bits(dtypes: Iterable[str]) -> str:
    return f"{sum(1 << DTYPES[name].code for name in dtypes):#x}u"

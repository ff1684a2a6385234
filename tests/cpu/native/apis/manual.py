"""The worked examples of the Reg pages of the Ascend C manual (asc-devkit), with the values that it gives."""

import numpy as np

from opkit.model.architectures import ARCHITECTURES
from tests.cpu.native.apis.case import after
from tests.cpu.native.apis.registers import case, store

SAMPLE = [1, 4, 3, 2, 5, 6, 7, 8, 1, 2, 9, 3, 4, 6, 5, 7]
WORDS = [0x3210, 0x7654, 0xBA98, 0xFEDC]
STRIPES = 0b1010101010101010


def holding(register, values, cpp="T"):
    listed = ", ".join(f"{cpp}({value})" for value in values)
    return f"{{ const {cpp} given[256] = {{{listed}}}; std::memcpy(&{register}, given, 256); }}"


def counting(pointer, count, first=0):
    return f"for (int i = 0; i < {count}; ++i) {{ T value = {first} + i; std::memcpy({pointer} + i, &value, sizeof value); }}"


def first_lanes(code, values, dtype, result=""):
    """Only the leading bytes of z are stored, and they are read as `result`."""
    size = np.dtype(result or dtype).itemsize * len(values)
    return store(f"{code}; std::memcpy(po, &z, {size})", lambda v: np.array(values), (dtype,), result=result)


def shifts():
    for name, dtype, bits, expected in (
        ("Left", "uint16", 1, 0b0101010101010100),
        ("Left", "int16", 1, 0b1101010101010100),
        ("Left", "int16", 3, 0b1101010101010000),
        ("Right", "uint16", 1, 0b0101010101010101),
        ("Right", "int16", 1, 0b1101010101010101),
        ("Right", "int16", 3, 0b1111010101010101),
    ):
        start = f"Duplicate(x, T({STRIPES})); RegTensor<int16_t> by; Duplicate(by, {bits})"
        for call in (f"Shift{name}(z, x, by, all)", f"Shift{name}s(z, x, int16_t({bits}), all)"):
            yield first_lanes(f"{start}; {call}", [expected], dtype, "uint16")
    values, counts = [1, 2, 3, 4, 5, 6, 7, 8, *SAMPLE[8:]], [1, 2, 3, 4, 1, 2, 3, 4, 2, 3, 1, 2, 3, 1, 2, 1]
    code = f"RegTensor<int16_t> by; {holding('x', values)}; {holding('by', counts, 'int16_t')}; ShiftLeft(z, x, by, all)"
    yield first_lanes(code, [2, 8, 24, 64, 10, 24, 56, 128, 4, 16, 18, 12, 32, 12, 20, 14], "uint16")


def casts():
    for source, value, saturation, expected in (
        ("half", "257", "NO_SAT", 1),
        ("half", "257", "SAT", 255),
        ("half", "-__builtin_inff()", "SAT", 0),
        ("int32_t", "256", "NO_SAT", 0),
    ):
        rounding = "CAST_RINT" if source == "half" else "UNKNOWN"
        trait = f"{{RegLayout::ZERO, SatMode::{saturation}, MaskMergeMode::ZEROING, RoundMode::{rounding}}}"
        code = f"static constexpr CastTrait how{trait}; RegTensor<{source}> from; Duplicate(from, {value})"
        yield first_lanes(
            f"{code}; SetCtrlSpr<60, 60>(0); Cast<T, {source}, how>(z, from, all)", [expected], "uint8"
        )
    code = "RegTensor<int16_t> from; Duplicate(from, -5); Cast<T, int16_t, layoutZMrgZ>(z, from, all)"
    yield first_lanes(code, [0], "uint32")


def computations():
    other = [1, 3, 3, 5, 2, 6, 9, 4, 2, 5, 9, 1, 8, 3, 5, 6]
    code = f"{holding('x', SAMPLE)}; {holding('y', other)}; Compare(p, x, y, all); Duplicate(z, 1, p)"
    yield first_lanes(code, [1, 0, 1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0], "float16")
    yield first_lanes("Duplicate(x, -128); Abs(z, x, all)", [-128], "int8")
    code = f"{holding('x', [0] * 114 + [1.14])}; Reduce<ReduceType::MAX>(z, x, all)"
    yield first_lanes(code, [int(np.float16(1.14).view(np.uint16)), 114], "float16", "uint16")
    code = f"{holding('*pt', [40, -40])}; RegTensor<int16_t> wide; RegTensor<uint16_t> at; {holding('at', [0, 1], 'uint16_t')}"
    yield first_lanes(
        f"{code}; Gather(wide, pt, at, all); std::memcpy(&z, &wide, 256)", [40, 216], "int8", "int16"
    )


def transfers():
    for mode, dtype, count, zeros in (
        ("UNPACK_B8", "uint8", 128, 1),
        ("UNPACK_B16", "uint16", 64, 1),
        ("UNPACK_B32", "uint32", 32, 1),
        ("UNPACK4_B8", "uint8", 64, 3),
    ):
        expected = np.kron(np.arange(count), [1] + [0] * zeros)
        code = f"{counting('pt', 256)}; LoadAlign<T, LoadDist::DIST_{mode}>(z, pt)"
        yield case(code, lambda v, expected=expected: expected, (dtype,))
    code = (
        f"{holding('x', WORDS * 16 + WORDS[::-1] * 16)}; StoreAlign<T, StoreDist::DIST_PACK_B16>(po, x, all)"
    )
    yield store(code, lambda v: [0x5410, 0xDC98] * 16 + [0x98DC, 0x1054] * 16, ("uint16",))
    blocks = [0, 1, 2, 3, 4, 5, 6, 32]
    code = f"{holding('y', [32 * block for block in blocks])}; GatherB(z, pa, y, all)"
    yield case(code, lambda v: v.rows(33, 8)[blocks].ravel(), ("uint32",))
    # From byte 48 to byte 560, in two rounds.
    code = f"pt += 12; po += 12; {counting('pt', 128, 1)}; UnalignReg out_rest; LoadUnAlignPre(u, pt)"
    code += (
        "; LoadUnAlign(z, u, pt, 64); StoreUnAlign(po, z, out_rest, 64)" * 2
        + "; StoreUnAlignPost(po, out_rest, 0)"
    )
    yield store(code, lambda v: after(v, (12, np.arange(1, 129))), ("uint32",))


def cases(architecture):
    if architecture is not ARCHITECTURES[3510]:
        return
    for group in (shifts, casts, computations, transfers):
        yield from group()

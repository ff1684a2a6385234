"""The table of tensor element types."""

from __future__ import annotations

from typing import NamedTuple


class DType(NamedTuple):
    name: str
    """As ops-info and binary JSON write it."""
    code: int
    """The value of `ge::DataType`."""
    bits: int = 0
    cpp: str = ""
    """The type in a kernel. Empty when the kernel compiler refuses the dtype."""
    numpy: str = ""
    in_ops_info: bool = True
    """False for the dtypes that `op_build` writes as `unknow`."""
    simulated: bool = False
    """Whether vector instructions on the CPU compute with it. `cpp` must then convert to and from float."""

    @property
    def enumerator(self) -> str:
        return "DT_" + {"float32": "FLOAT", "bfloat16": "BF16"}.get(self.name, self.name.upper())


DTYPES = {
    dtype.name: dtype
    for dtype in (
        DType("float32", 0, 32, "float", "float32", simulated=True),
        DType("float16", 1, 16, "half", "float16", simulated=True),
        DType("int8", 2, 8, "int8_t", "int8", simulated=True),
        DType("int32", 3, 32, "int32_t", "int32", simulated=True),
        DType("uint8", 4, 8, "uint8_t", "uint8", simulated=True),
        DType("int16", 6, 16, "int16_t", "int16", simulated=True),
        DType("uint16", 7, 16, "uint16_t", "uint16", simulated=True),
        DType("uint32", 8, 32, "uint32_t", "uint32", simulated=True),
        DType("int64", 9, 64, "int64_t", "int64", simulated=True),
        DType("uint64", 10, 64, "uint64_t", "uint64", simulated=True),
        DType("double", 11, 64, "double", "float64", simulated=True),
        DType("bool", 12, 8, "bool", "bool", simulated=True),
        DType("string", 13),
        DType("dual_sub_int8", 14, 8),
        DType("dual_sub_uint8", 15, 8),
        DType("complex64", 16, 64, "complex64", "complex64"),
        DType("complex128", 17, 128, "complex128", "complex128"),
        DType("qint8", 18, 8),
        DType("qint16", 19, 16),
        DType("qint32", 20, 32),
        DType("quint8", 21, 8),
        DType("quint16", 22, 16),
        DType("resource", 23, 64),
        DType("string_ref", 24),
        DType("dual", 25, 40),
        DType("variant", 26, 64, in_ops_info=False),
        DType("bfloat16", 27, 16, "bfloat16_t", "bfloat16", simulated=True),
        DType("undefined", 28, in_ops_info=False),
        DType("int4", 29, 4, "int4b_t", simulated=True),
        DType("uint1", 30, 1, "uint1b_t"),
        DType("int2", 31, 2, "int2b_t"),
        DType("uint2", 32, 2, in_ops_info=False),
        DType("complex32", 33, 32, "complex32"),
        DType("hifloat8", 34, 8, "hifloat8_t", simulated=True),
        DType("float8_e5m2", 35, 8, "fp8_e5m2_t", "float8_e5m2", simulated=True),
        DType("float8_e4m3fn", 36, 8, "fp8_e4m3fn_t", "float8_e4m3fn", simulated=True),
        DType("float8_e8m0", 37, 8, "fp8_e8m0_t", "float8_e8m0fnu", simulated=True),
        DType("float6_e3m2", 38, 6),
        DType("float6_e2m3", 39, 6),
        DType("float4_e2m1", 40, 4, "fp4x2_e2m1_t", simulated=True),
        DType("float4_e1m2", 41, 4, "fp4x2_e1m2_t", simulated=True),
        DType("hifloat4", 42, 4, in_ops_info=False),
    )
}

DTYPE_ALIASES = {
    "float": "float32",
    "fp32": "float32",
    "half": "float16",
    "fp16": "float16",
    "bf16": "bfloat16",
    "float64": "double",
    "fp64": "double",
}
"""What people write for a dtype. CANN's own files accept none of these."""

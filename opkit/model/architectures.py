"""The table of AI Core architectures. Other code, C++ included, asks for a fact and never for a number."""

from __future__ import annotations

from typing import NamedTuple

from opkit.model import instructions
from opkit.model.dtypes import DTYPES

_KIB, _MIB = 1024, 1024 * 1024
_FLOATS, _BYTES = ("float16", "float32"), ("int8", "uint8")
_TINY_FLOATS = tuple(name for name in DTYPES if name.startswith(("float8", "float4", "hifloat")))


class Abilities(NamedTuple):
    """What a generated kernel may rely on: less than compiles, where the manual promises less."""

    converts: tuple[str, ...]
    """The dtypes that it casts to float and back."""
    integers: tuple[str, ...]
    """The integer dtypes in which it adds, multiplies and compares."""
    lacks_dtypes: tuple[str, ...]
    lacks: tuple[str, ...]


class Architecture(NamedTuple):
    """No field has a default, so a row that leaves one out is an error.

    Each number and truth value reaches C++ as `OPKIT_ARCH_<FIELD>`, and as a member of `architecture()`.
    """

    number: int
    """`__NPU_ARCH__`."""
    cce_aicore: int
    """`__CCE_AICORE__`."""
    macros: str
    """What else the compiler defines for the core that runs vector code."""
    cube_macros: str
    """The same for the cube core, where that is apart."""
    macro_pattern: str
    """For the `__DAV_<name>_` macros that any of its cores may have."""
    instructions: instructions.InstructionSet
    abilities: Abilities | None
    """None where the open sources do not say enough to generate a kernel."""
    ub_size: int
    """`TOTAL_UB_SIZE`, which on Kirin is less than the platform file gives."""
    ub_scratch_offset: int
    """`TMP_UB_OFFSET`."""
    reserved_workspace: int
    event_ids: int
    """For each pair of pipes. As many tensors can be held at one position."""
    register_width: int
    """`VECTOR_REG_WIDTH`. 0 where the headers lack that name."""
    split_cores: bool
    """Cube and vector code run on cores of their own."""
    cube_reaches_ub: bool
    """The cube core and its vector cores write to each other's memories, and signal one to one."""
    cube_takes_nz: bool
    """`Mmad` reads its left matrix as Nz and not as Zz, and `Fixpipe` counts its strides in elements."""
    pipe_rules: bool
    """The manual says what orders its pipes, so `pipe-hazard` is checked."""
    is_aicore: bool
    """`ASCEND_IS_AICORE`."""
    regbase: bool
    """Upstream writes its operators on the Reg and SIMT APIs, in `arch35` folders."""
    vector_registers: bool
    """Vector instructions are loops over registers: there are more, and they need no scratch space."""
    complex_types: bool
    number_names: bool
    """The headers leak `TWO` to `SIXTEEN`."""
    copy_pad: bool
    gather: bool
    scatter: bool
    pair_sort: bool
    """`Sort32` and `MrgSort`. The others sort proposals of eight elements."""
    scalar_extremes: bool
    """`Maxs` and `Mins`."""
    scalar_atomics: bool
    orders_integers: bool
    """`Compare` has more modes than `EQ` for each integer that it takes."""
    compares_whole_repeats: bool
    """`Compare` into a tensor ignores the mask."""
    select_uses_scratch: bool
    """`Select` writes at `ub_scratch_offset`."""
    sums_in_register: bool
    """`ReduceSum` by count leaves its scratch tensor alone."""
    gather_mask_counts_all: bool
    """The count of `GatherMask` is the total, and not that of each repeat."""
    unpadded_rows: bool
    """Reductions along an axis can take rows that do not fill whole blocks."""
    memory_library: bool
    """CANN's library functions have versions for it that work in scratch tensors."""
    register_library: bool
    """Softmax and `Sin` ask for the scratch space of their versions on registers."""
    pair_sort_scratch: bool
    """Sorting asks for scratch space by pairs, and not by proposals."""
    compiles_any_cast: bool
    """Kernels therefore keep casts that it lacks, in branches that never run."""

    @property
    def folder(self) -> str:
        return "arch35" if self.regbase else "arch22"


_OF_KIRIN = Abilities(_FLOATS, ("int16", "int32"), ("bfloat16", *_TINY_FLOATS), ("math library",))

# fmt: off
ARCHITECTURES = {architecture.number: architecture for architecture in (
    Architecture(
        1001, 100, "__DAV_C100__", "", "C100", instructions.OF_910,
        Abilities(
            _FLOATS + _BYTES, ("int32",), ("bfloat16", *_TINY_FLOATS),
            ("math library", "tensor lists", "Select", "float reductions", "Maxs", "Mins", "integer scalars"),
        ),
        ub_size=256 * _KIB, ub_scratch_offset=248 * _KIB, reserved_workspace=2 * _MIB, event_ids=4,
        register_width=0, split_cores=False, is_aicore=True, regbase=False, vector_registers=False,
        complex_types=False, number_names=False, copy_pad=False, gather=False, scatter=False, pair_sort=False,
        scalar_extremes=False, scalar_atomics=False, orders_integers=True, compares_whole_repeats=True,
        select_uses_scratch=False, sums_in_register=False, gather_mask_counts_all=False, unpadded_rows=False,
        compiles_any_cast=True, pipe_rules=False, memory_library=False, register_library=False,
        pair_sort_scratch=False, cube_reaches_ub=False, cube_takes_nz=False,
    ),
    Architecture(
        2002, 200, "__DAV_M200__", "", "M200", instructions.OF_310P,
        Abilities(_FLOATS + _BYTES, ("int16", "int32"), ("bfloat16", *_TINY_FLOATS), ()),
        ub_size=256 * _KIB, ub_scratch_offset=248 * _KIB, reserved_workspace=2 * _MIB, event_ids=8,
        register_width=0, split_cores=False, is_aicore=True, regbase=False, vector_registers=False,
        complex_types=False, number_names=True, copy_pad=False, gather=True, scatter=True, pair_sort=False,
        scalar_extremes=True, scalar_atomics=False, orders_integers=True, compares_whole_repeats=True,
        select_uses_scratch=True, sums_in_register=False, gather_mask_counts_all=True, unpadded_rows=False,
        compiles_any_cast=True, pipe_rules=False, memory_library=True, register_library=False,
        pair_sort_scratch=False, cube_reaches_ub=False, cube_takes_nz=False,
    ),
    Architecture(
        2201, 220, "__DAV_C220__ __DAV_C220_VEC__ __DAV_VEC__", "__DAV_C220__ __DAV_C220_CUBE__ __DAV_CUBE__",
        "C220", instructions.OF_910B,
        Abilities((*_FLOATS, "bfloat16", *_BYTES), ("int16", "int32"), _TINY_FLOATS, ()),
        ub_size=192 * _KIB, ub_scratch_offset=184 * _KIB, reserved_workspace=16 * _MIB, event_ids=8,
        register_width=0, split_cores=True, is_aicore=False, regbase=False, vector_registers=False,
        complex_types=False, number_names=True, copy_pad=True, gather=True, scatter=False, pair_sort=True,
        scalar_extremes=True, scalar_atomics=False, orders_integers=False, compares_whole_repeats=True,
        select_uses_scratch=True, sums_in_register=True, gather_mask_counts_all=False, unpadded_rows=False,
        compiles_any_cast=False, pipe_rules=True, memory_library=True, register_library=False,
        pair_sort_scratch=True, cube_reaches_ub=False, cube_takes_nz=False,
    ),
    Architecture(
        3002, 300, "__DAV_M300__", "", "M300|M310", instructions.OF_310B,
        Abilities(_FLOATS + _BYTES, ("int16", "int32"), _TINY_FLOATS, ("math library", "tensor lists")),
        ub_size=248 * _KIB, ub_scratch_offset=248 * _KIB, reserved_workspace=16 * _MIB, event_ids=8,
        register_width=256, split_cores=False, is_aicore=False, regbase=False, vector_registers=False,
        complex_types=False, number_names=False, copy_pad=True, gather=True, scatter=True, pair_sort=True,
        scalar_extremes=True, scalar_atomics=False, orders_integers=True, compares_whole_repeats=False,
        select_uses_scratch=False, sums_in_register=False, gather_mask_counts_all=False, unpadded_rows=False,
        compiles_any_cast=False, pipe_rules=False, memory_library=False, register_library=False,
        pair_sort_scratch=False, cube_reaches_ub=False, cube_takes_nz=False,
    ),
    Architecture(
        3003, 300, "__DAV_L300__", "", r"L3\w+", instructions.OF_KIRIN, _OF_KIRIN,
        ub_size=118 * _KIB, ub_scratch_offset=118 * _KIB, reserved_workspace=16 * _MIB, event_ids=8,
        register_width=256, split_cores=False, is_aicore=False, regbase=False, vector_registers=True,
        complex_types=False, number_names=True, copy_pad=True, gather=True, scatter=True, pair_sort=True,
        scalar_extremes=True, scalar_atomics=False, orders_integers=True, compares_whole_repeats=False,
        select_uses_scratch=False, sums_in_register=False, gather_mask_counts_all=False, unpadded_rows=False,
        compiles_any_cast=False, pipe_rules=False, memory_library=False, register_library=True,
        pair_sort_scratch=True, cube_reaches_ub=False, cube_takes_nz=False,
    ),
    Architecture(
        3113, 311, "__DAV_L311__", "", r"L3\w+", instructions.OF_KIRIN, _OF_KIRIN,
        ub_size=118 * _KIB, ub_scratch_offset=118 * _KIB, reserved_workspace=16 * _MIB, event_ids=8,
        register_width=256, split_cores=False, is_aicore=False, regbase=False, vector_registers=True,
        complex_types=False, number_names=True, copy_pad=True, gather=True, scatter=True, pair_sort=True,
        scalar_extremes=True, scalar_atomics=False, orders_integers=True, compares_whole_repeats=False,
        select_uses_scratch=False, sums_in_register=False, gather_mask_counts_all=False, unpadded_rows=False,
        compiles_any_cast=False, pipe_rules=False, memory_library=False, register_library=False,
        pair_sort_scratch=False, cube_reaches_ub=False, cube_takes_nz=False,
    ),
    Architecture(
        3510, 310, "__DAV_C310__ __DAV_C310_VEC__ __DAV_VEC__", "__DAV_C310__ __DAV_C310_CUBE__ __DAV_CUBE__",
        "C310|35", instructions.OF_950,
        Abilities((*_FLOATS, "bfloat16", *_BYTES), ("int16", "int32", "int64"), (), ()),
        ub_size=248 * _KIB, ub_scratch_offset=248 * _KIB, reserved_workspace=16 * _MIB, event_ids=8,
        register_width=256, split_cores=True, is_aicore=False, regbase=True, vector_registers=True,
        complex_types=True, number_names=True, copy_pad=True, gather=True, scatter=True, pair_sort=True,
        scalar_extremes=True, scalar_atomics=True, orders_integers=True, compares_whole_repeats=False,
        select_uses_scratch=False, sums_in_register=False, gather_mask_counts_all=False, unpadded_rows=True,
        compiles_any_cast=False, pipe_rules=True, memory_library=False, register_library=True,
        pair_sort_scratch=True, cube_reaches_ub=True, cube_takes_nz=True,
    ),
    Architecture(
        5102, 510, "", "", r"\w+", instructions.OF_950, None,
        ub_size=248 * _KIB, ub_scratch_offset=248 * _KIB, reserved_workspace=16 * _MIB, event_ids=8,
        register_width=256, split_cores=False, is_aicore=True, regbase=True, vector_registers=True,
        complex_types=True, number_names=True, copy_pad=True, gather=True, scatter=True, pair_sort=True,
        scalar_extremes=True, scalar_atomics=False, orders_integers=True, compares_whole_repeats=False,
        select_uses_scratch=False, sums_in_register=False, gather_mask_counts_all=False, unpadded_rows=True,
        compiles_any_cast=False, pipe_rules=False, memory_library=False, register_library=True,
        pair_sort_scratch=False, cube_reaches_ub=False, cube_takes_nz=False,
    ),
)}
# fmt: on

NAMED_ONLY = (1002, 2102, 3004, 3102, 3103, 3505)
"""The other enumerators of CANN's `NpuArch`, which tiling code may compare with."""

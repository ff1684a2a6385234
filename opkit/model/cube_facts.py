"""What the tiling of matrix operators reads from CANN's platform files, beyond cores and memories."""

# ruff: noqa: E501

from __future__ import annotations

_PLAIN = "u8,s8,f16,u16,s16,f32,s32,u32"
_WITH_BF16 = "u8,s8,f16,bf16,u16,s16,f32,s32,u32"
_SUMS, _WIDE = "f32,s32,f16", "f16,u16,s16,f32,s32,u32"
_MMAD_OF_910 = "u32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,f16f16u2,u8,s8,f162f16,f162f32,f16u2,u8s8"
_MMAD_OF_310P = "s32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,s32u8u2,f16f16u2,s32s4s4,u8,s8,f162f16,f162f32,f16u2,u8s8,b8u2,s4,u32u8u8"
_MMAD_OF_310B = "s8,f162f32,s4,bf162f32,f322f32,h322f32,s32s8s8,f16f16f16,f32f16f16,s32u8u2,f16f16u2,s32s4s4"

_INTRINSICS = "mmad fix_pipe_l0c2out fix_pipe_l0c2ub data_move_l12bt data_move_l12ub data_move_l0c2ub data_move_out2l1_nd2nz data_move_out2l1_dn2nz conv_ub_to_ub matmul_ub_to_ub"
_KEYS = (
    *("AICoreSpec.cube_freq", "AICoreMemoryRates.l2_rate", "AICoreMemoryRates.ddr_rate", "SoCInfo.cube_vector_combine"),
    *(f"AICoreintrinsicDtypeMap.Intrinsic_{name}" for name in _INTRINSICS.split()),
)  # fmt: skip

# fmt: off
_OF_910B = ("1850", "110", "32", "split", f"{_MMAD_OF_910},h322f32,f32f32f32,f322f32", _SUMS, "", _PLAIN, "", "", _WITH_BF16)
_OF_950 = ("split", f"{_MMAD_OF_310B},e4m3e4m3,e4m3e5m2,e5m2e4m3,e5m2e5m2", _SUMS, _SUMS, _WITH_BF16, _PLAIN, "", f"hif8,f8,{_WITH_BF16}", f"hif8,f8,{_WITH_BF16}")
_BY_FAMILY = {
    "Ascend910B": _OF_910B,
    "Ascend910_93": _OF_910B,
    "Ascend950": ("1800", "100", "31", *_OF_950),
    "Ascend910_95": ("1800", "100", "31", *_OF_950),
    "Ascend350": ("1650", "100", "27", *_OF_950),
    "Ascend310P": ("1060", "114", "17", "", _MMAD_OF_310P, "", "", "", _PLAIN, _WIDE),
    "Ascend310B": ("1224", "256", "17", "fuse,split", _MMAD_OF_310B, _SUMS, _SUMS, _PLAIN, _PLAIN, "", _WITH_BF16),
    "Ascend910": ("1000", "110", "32", "", _MMAD_OF_910, "", "", "", _PLAIN, _WIDE),
}
# fmt: on


def cube_facts(family: str) -> dict[str, str]:
    """By section and key. A value is empty where the file has no such key."""
    return dict.fromkeys(_KEYS, "") | dict(zip(_KEYS, _BY_FAMILY.get(family, ()), strict=False))

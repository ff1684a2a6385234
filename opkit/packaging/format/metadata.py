"""The files of a vendor that follow from the operators' signatures alone."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping

from opkit.model.definition import Signature
from opkit.model.ops_info import ops_info
from opkit.packaging.format import layout


def ops_info_json(operators: Mapping[str, Mapping[str, Mapping[str, str]]]) -> bytes:
    """Byte for byte as CANN writes it."""
    return json.dumps(operators, sort_keys=True, indent=4, separators=(",", ":")).encode()


def metadata_files(
    vendor: str, operators: Iterable[tuple[str, Signature]], toolkit_version: str = ""
) -> dict[str, bytes]:
    """`operators` pairs a compute unit with an operator's signature on it."""
    by_unit: dict[str, dict[str, Mapping[str, Mapping[str, str]]]] = {}
    for unit, signature in operators:
        by_unit.setdefault(unit, {})[signature.op_type] = ops_info(signature)
    files = {layout.ops_info_file(unit): ops_info_json(infos) for unit, infos in by_unit.items()}

    op_types = sorted({op_type for infos in by_unit.values() for op_type in infos})
    supported = {op_type: {"isGray": False, "isHeavy": False} for op_type in op_types}
    files[layout.SUPPORTED_OPS] = json.dumps(supported, indent=2).encode()
    # Graph mode skips a vendor that lacks this folder, even one with binaries only.
    files[layout.adapter_file(vendor, "__init__")] = b""
    if toolkit_version:
        files[layout.VERSION_INFO] = f"custom_opp_compiler_version={toolkit_version}\n".encode()
    return files

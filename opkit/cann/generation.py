"""Running `op_build`, which writes an operator's aclnn and prototype sources."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from opkit.actions.graph import Action, Input, Output
from opkit.cann.linker import HostLibrary, HostLinker
from opkit.cann.toolkit import Toolkit
from opkit.model.aclnn import GENERATED_PREFIXES
from opkit.model.errors import OpkitError
from opkit.model.names import snake_case
from opkit.model.ops_info import ops_info
from opkit.model.targets import SourceRole
from opkit.plan.records import PlannedOperator

_LIBRARY = "libascend_all_ops.so"
_FALLBACK = '#if __has_include("{name}")\n#include "{name}"\n#endif\n'


class Generated(NamedTuple):
    """What `op_build` writes for one operator, by file name."""

    action: Action
    api: Mapping[str, Input]
    proto: Mapping[str, Input]
    fallback: Mapping[str, Input]


def generate(variants: Sequence[PlannedOperator], linker: HostLinker, toolkit: Toolkit) -> Generated:
    """`variants` is one definition on each of its units. `linker` is for this machine."""
    operator = variants[0]
    library = _library(operator, linker)
    stem, prefix = snake_case(operator.op_type), GENERATED_PREFIXES.get(operator.aclnn_type)
    signature = operator.base_signature
    versions = sorted(
        {0, *(port.version for port in signature.inputs), *(a.version for a in signature.attributes)}
    )
    stems = [f"{prefix}_{stem}" + (f"_v{version}" if version else "") for version in versions if prefix]
    api = [name + suffix for name in stems for suffix in (".cpp", ".h")]
    proto = [f"{stem}_proto.cpp", f"{stem}_proto.h"]
    expected = {variant.unit: ops_info(variant.signature) for variant in variants}
    action = Action(
        f"op_build {operator.name}",
        # With --compute_unit, it would make up a section for a unit that the definition lacks.
        [str(toolkit.require("op_build")), f"./{_LIBRARY}", "out"],
        # What the check compares with is an input, so that a cached result has passed the same check.
        {_LIBRARY: library, "expected.json": json.dumps(expected).encode()},
        ["out/", *(f"out/{name}" for name in api + proto)],
        # It loads the libraries that the definition is linked with.
        linker.tools,
        environment={
            "OPS_PROJECT_NAME": prefix or "aclnnExc",
            "OPS_ACLNN_GEN": "1" if prefix else "0",
            "OPS_PROTO_SEPARATE": "1",
        },
        check=partial(_check_ops_info, operator.op_type, expected),
        cost=0.2,
    )
    # Only op_build knows whether the definition asks for a fallback.
    fallback: dict[str, Input] = {
        f"{stem}_fallback.cpp": _FALLBACK.format(name=f"out/fallback_{stem}.cpp").encode(),
        "out/": action.output("out/"),
    }
    return Generated(
        action,
        {name: action.output(f"out/{name}") for name in api},
        {name: action.output(f"out/{name}") for name in proto},
        fallback if "aclnnSupport.value" in operator.signature.settings else {},
    )


def _library(operator: PlannedOperator, linker: HostLinker) -> Output:
    """`op_build` resolves every symbol, so the functions that a definition names must be linked in."""
    own, support, source = operator.sources, operator.support, linker.compiler.source
    objects = [source(name, SourceRole.DEFINITION) for name in own.definitions]
    roles: dict[str, SourceRole] = {}
    if not set(own.definitions).isdisjoint(own.tiling + own.inference):
        roles.update(dict.fromkeys(own.inference + support.inference, SourceRole.INFERENCE))
        roles.update(dict.fromkeys(own.tiling + support.tiling, SourceRole.TILING))
    spare = [source(name, role) for name, role in roles.items() if name not in own.definitions]
    return linker.link(f"the definition of {operator.name}", _LIBRARY, HostLibrary.DEFINITION, objects, spare)


def _check_ops_info(
    op_type: str, expected: Mapping[str, Mapping[str, Mapping[str, str]]], files: Mapping[str, Path]
) -> None:
    for unit, groups in expected.items():
        ini = files.get(f"out/aic-{unit}-ops-info.ini")
        theirs = _section(ini.read_text("utf-8", "replace"), op_type) if ini else {}
        if not theirs:
            raise OpkitError(f"it wrote no ops-info of {op_type} for {unit}")
        ours = {
            f"{group}.{key}": value.strip() for group, keys in groups.items() for key, value in keys.items()
        }
        differences = [
            f"  {key}: op_build has {theirs.get(key)!r}, opkit has {ours.get(key)!r}"
            for key in sorted({*ours, *theirs})
            if ours.get(key) != theirs.get(key)
        ]
        if differences:
            raise OpkitError(
                "\n".join([f"op_build and opkit read {op_type} differently on {unit}:", *differences]),
                "Unless the definition depends on a macro of the build, please report this.",
            )


def _section(ini: str, op_type: str) -> dict[str, str]:
    body = f"\n{ini}".partition(f"\n[{op_type}]\n")[2].partition("\n[")[0]
    pairs = (line.partition("=") for line in body.split("\n"))
    return {key.strip(): value.strip() for key, equals, value in pairs if equals}

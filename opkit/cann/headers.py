"""The headers that a package ships for applications and for graphs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from posixpath import basename

from opkit.actions.graph import Input
from opkit.cann.generation import Generated
from opkit.model.operator_kinds import OperatorKind
from opkit.packaging.format import layout
from opkit.packaging.format.files import Content
from opkit.plan.records import Plan, PlannedOperator

# Not all hand-written prototypes include what they use.
_START = b'#pragma once\n\n#include "graph/operator_reg.h"\n#include "register/op_impl_registry.h"\n'


def shipped_headers(plan: Plan, operators: Iterable[tuple[PlannedOperator, Generated]]) -> dict[str, Input]:
    """By name in the vendor tree."""
    headers: dict[str, Input] = {
        f"{folder}/{basename(name)}": plan.files[name]
        for own in (operator.sources for operator in plan.of_kind(OperatorKind.AI_CPU))
        for folder, names in (
            (layout.PROTO_HEADERS, own.graph_headers),
            (layout.API_HEADERS, own.api_headers),
        )
        for name in names
    }
    for operator, generated in operators:
        own = operator.sources
        public = generated.api if operator.aclnn_type == "aclnn" else {}
        for folder, made, written in (
            (layout.API_HEADERS, public, own.api_headers + operator.support.api_headers),
            (layout.PROTO_HEADERS, {} if own.graph_headers else generated.proto, own.graph_headers),
        ):
            headers.update({f"{folder}/{name}": made[name] for name in made if name.endswith(".h")})
            headers.update({f"{folder}/{basename(name)}": plan.files[name] for name in written})
    return headers


def all_prototypes(files: Mapping[str, Content], generated: Iterable[str]) -> dict[str, Content]:
    """CANN's `op_proto.h`. It holds the `generated` prototypes, and includes the hand-written ones."""
    names = sorted(name for name in files if name.startswith(f"{layout.PROTO_HEADERS}/"))
    if not names or layout.ALL_PROTOTYPES in names:
        return {}
    parts, pasted = [_START], set(generated)
    for name in names:
        content = files[name]
        if name in pasted:
            parts.append(content if isinstance(content, bytes) else content.read_bytes())
        else:
            parts.append(f'#include "{basename(name)}"\n'.encode(errors="surrogateescape"))
    return {layout.ALL_PROTOTYPES: b"\n".join(parts)}

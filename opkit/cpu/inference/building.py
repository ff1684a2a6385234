"""From an operator's sources to C++ that gives its shapes on symbolic sizes, and that is known to compile."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from opkit.actions.graph import Action, Input
from opkit.actions.results import BuildError
from opkit.cpu.compile import protocol
from opkit.cpu.compile.compiler import INFERENCE_PRELUDE, Compiler, emulator
from opkit.cpu.compile.steps import Steps
from opkit.cpu.inference.extraction import Extracted, extract
from opkit.cpu.inference.refusals import NotDerivedError
from opkit.cpu.inference.slicing import DTYPE, SHAPE
from opkit.cpu.inference.subject import Subject
from opkit.cpu.inference.table import definition_table
from opkit.cpu.run.library import Library
from opkit.model.diagnostics import NOWHERE, Location
from opkit.plan.records import HOST_ROOT, Plan, PlannedOperator

DEFINITION = "opkit_definition"

_PLACE = re.compile(rf"^(?:\./)?({HOST_ROOT}/[^:\n]+):(\d+):\d+:(?! +In )", re.MULTILINE)
_ERROR = re.compile(r"error: (.*)")
_LOAD_MILLISECONDS = "10000"


class Derived(NamedTuple):
    subject: Subject
    extracted: Extracted
    library: Library
    """For the inference worker. It has the subject's table as `DEFINITION`."""


def derive(
    compiler: Compiler, plan: Plan, operator: PlannedOperator, subject: Subject, name: str = ""
) -> Steps[Derived]:
    """`name` keeps it apart from others that are linked with it."""
    for port in subject.signature.outputs:
        if port.shape_depends_on_compute:
            message = f"only the kernel of {operator.op_type} knows the shape of {port.name}"
            raise NotDerivedError(
                port.location, message, "PyTorch would have to wait for it. Bind it by hand."
            )
    ports = subject.without_shape_rule
    steps = [step for step, is_needed in ((SHAPE, ports), (DTYPE, subject.has_open_dtypes)) if is_needed]
    kind = "shapes" if ports else "dtypes"
    try:
        extracted = yield from extract(compiler, plan, operator, steps, f"opkit_{name or operator.op_type}")
    except NotDerivedError as error:
        raise subject.refusal(error.diagnostic.location, error.diagnostic.message, kind) from None
    except BuildError as error:
        raise subject.refusal(*_first_error(error, plan.paths, subject.signature.location), kind) from None
    if SHAPE not in extracted.symbols and any(not port.shape_follows for port in ports):
        raise subject.refusal(ports[0].location, "it registers no InferShape")
    registered = next((item.location for item in extracted.registrations.values()), NOWHERE)
    if not subject.soc_family and any(b"PlatformInfo" in text for text in extracted.sources.values()):
        raise subject.refusal(
            registered, f"it asks for the chip, and is to serve {' and '.join(subject.units)}", kind
        )

    table = f'#include "{INFERENCE_PRELUDE}"\n' + definition_table(DEFINITION, subject, extracted.symbols)
    texts = {**extracted.sources, f"{HOST_ROOT}/the table of {operator.op_type}": table.encode()}
    objects = [
        compiler.compile(
            f"{name.partition('/')[2]} for symbolic sizes",
            compiler.inference,
            ["part.cpp"],
            {"part.cpp": text},
        )
        for name, text in texts.items()
    ]
    library, worker = (
        compiler.link(f"the inference of {operator.op_type}", objects),
        compiler.worker("inference"),
    )
    loading = _load(operator, library, worker)
    try:
        results = yield [library, worker, loading]
    except BuildError as error:
        failure = error.failures[0]
        if missing := re.search(r"undefined symbol: (\w+)", failure.raw_log):
            called = re.sub(r"opkit_\w*::(?=\w+\()|opkit_", "", compiler.tool("c++filt", missing[1]).strip())
            raise subject.refusal(
                registered, f"it calls {called}, which is not to be had here", kind
            ) from None
        if failure.action not in (*objects, library):
            raise
        raise subject.refusal(*_first_error(error, plan.paths, registered), kind) from None
    return Derived(
        subject, extracted, Library(results[library].path(), results[worker].path(), compiler, plan.paths)
    )


def _load(operator: PlannedOperator, library: Action, worker: Action) -> Action:
    inputs: dict[str, Input] = {
        "worker": worker.output(),
        "library.so": library.output(),
        "request": protocol.encode(["./library.so", DEFINITION, 0]),
    }
    command = [*emulator(), "./worker", "request", "reply", "-1", _LOAD_MILLISECONDS]
    return Action(f"load the inference of {operator.op_type}", command, inputs, ["reply"], cost=0.01)


def _first_error(error: BuildError, paths: Mapping[str, Path], otherwise: Location) -> tuple[Location, str]:
    log = error.failures[0].raw_log
    said = _ERROR.search(log)
    # The place of the error itself, or else of the call into a template that has it.
    place = _PLACE.match(log, log.rfind("\n", 0, said.start()) + 1 if said else 0) or _PLACE.search(log)
    path = place and paths.get(posixpath.normpath(place[1]))
    message = re.sub(r"opkit_(?=ge|fe|Ops)", "", said[1] if said else log.strip())
    location = Location(path, int(place[2])) if place and path else otherwise
    return location, f"this does not compile for symbolic sizes ({message})"

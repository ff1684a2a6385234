"""Reads the operators that a C++ file registers with `OP_ADD`, by evaluating their constructors."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from opkit.model.definition import Attribute, Definition, Signature
from opkit.model.diagnostics import Diagnostic, Location, Related, Severity
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.names import snake_case
from opkit.read.cpp.conversions import convert
from opkit.read.cpp.machine import Machine
from opkit.read.cpp.names import resolve_type
from opkit.read.cpp.preprocess import FindHeader, find_beside
from opkit.read.cpp.program import CppProgram, Invocation
from opkit.read.cpp.source import Site, text_of
from opkit.read.cpp.values import Refusal
from opkit.read.definition_api import CANN, CoreConfig, OperatorBuilder, known_unit
from opkit.read.definition_ports import PLACEHOLDER_FORMAT, RULE, mistake
from opkit.read.definition_rows import Ports, Rows


class DefinitionFile(NamedTuple):
    definitions: tuple[Definition, ...]
    diagnostics: tuple[Diagnostic, ...] = ()
    """Module extensions that have no effect."""


class _Registration(NamedTuple):
    """A `REGISTER_OP_AICORE_CONFIG`."""

    op_type: str
    unit: str
    program: CppProgram
    invocation: Invocation


def read_definitions(
    path: Path,
    extensions: Sequence[Path] = (),
    find_header: FindHeader = find_beside,
    defines: Sequence[str] = (),
    forced: Sequence[Path] = (),
) -> DefinitionFile:
    """One definition for each `OP_ADD` in the file, with the units that the extension files add.

    `defines` are the build's macros, each `NAME` or `NAME=VALUE`. `forced` are its `-include` headers.
    """
    program = CppProgram(path, CANN, find_header, defines, forced)
    operators = list(constructed_operators(program))
    registrations = list(_registrations(program))
    diagnostics = []
    for extension in extensions:
        added = list(_registrations(CppProgram(extension, CANN, find_header, defines, forced)))
        if not added:
            hint = "An extension adds a unit with REGISTER_OP_AICORE_CONFIG(Type, unit, function)."
            diagnostics.append(_ignored(Location(extension), "this extension registers no config", hint))
        registrations += added
    diagnostics += _extend({operator.op_type: operator for operator, _ in operators}, registrations)
    definitions = []
    for operator, invocation in operators:
        with _at(program, invocation) as machine:
            definitions.append(_definition(machine, operator, invocation.site))
    return DefinitionFile(tuple(definitions), tuple(diagnostics))


@contextmanager
def _at(program: CppProgram, invocation: Invocation) -> Iterator[Machine]:
    machine = program.machine
    machine.context, machine.offset = invocation.context, invocation.site.offset
    try:
        yield machine
    except Refusal as refusal:
        raise ReadError(invocation.site.location, refusal.message, refusal.hint, refusal.rule) from None
    except RecursionError:
        raise ReadError(invocation.site.location, "the code that this runs is nested too deeply") from None


def constructed_operators(program: CppProgram) -> Iterator[tuple[OperatorBuilder, Invocation]]:
    """What the constructor of each registered class has recorded."""
    seen = set()
    for invocation in program.invocations:
        if invocation.macro != "OP_ADD":
            continue
        with _at(program, invocation) as machine:
            if not invocation.arguments or invocation.arguments[0].type != "identifier":
                raise mistake("OP_ADD takes the plain name of a class")
            name = text_of(invocation.arguments[0])
            type = resolve_type(machine, invocation.arguments[0], invocation.scope)
            operator = machine.construct(type, [name]).native if type.kind == "class" else None
            if not isinstance(operator, OperatorBuilder):
                raise mistake(f"{name} is not a class derived from OpDef")
            if not operator.op_type.isidentifier() or not operator.op_type.isascii():
                raise mistake(f"{operator.op_type!r} cannot be an op type")
            if operator.op_type in seen:
                raise mistake(f"{operator.op_type} is registered twice")
        seen.add(operator.op_type)
        yield operator, invocation
    if not program.invocations and program.missing_headers and program.other_macros:
        raise ReadError(
            program.other_macros[0].location,
            "opkit has not seen this macro defined, and it may register an operator",
            program.machine.unknown_name_hint,
        )


def _registrations(program: CppProgram) -> Iterator[_Registration]:
    for invocation in program.invocations:
        if invocation.macro != "OP_ADD":
            with _at(program, invocation):
                if len(invocation.arguments) != 3:
                    raise mistake(f"{invocation.macro} takes an op type, a unit and a function")
                op_type, unit = map(text_of, invocation.arguments[:2])
                known_unit(unit)
            yield _Registration(op_type, unit, program, invocation)


def _ignored(location: Location, message: str, hint: str, *related: Related) -> Diagnostic:
    return Diagnostic("extension-ignored", Severity.WARNING, location, message, hint, related)


def _extend(operators: dict[str, OperatorBuilder], registrations: list[_Registration]) -> list[Diagnostic]:
    """Adds the registered configs. The constructor's own config wins, and then the last one registered."""
    diagnostics = []
    for op_type, unit, program, invocation in reversed(registrations):
        operator = operators.get(op_type)
        if operator is None:
            # A file that defines nothing is itself an extension, of a definition that is not in sight.
            if operators:
                hint = did_you_mean(op_type, operators) or f"The definition has {', '.join(operators)}."
                message = f"this config is ignored: the definition has no op type {op_type}"
                diagnostics.append(_ignored(invocation.site.location, message, hint))
        elif winner := operator.core.configs.get(unit):
            message = f"this config is ignored: {op_type} has another for {unit}, which wins"
            related = Related(winner.site.location, "the config that wins")
            diagnostics.append(_ignored(invocation.site.location, message, "Remove one of the two.", related))
        else:
            with _at(program, invocation) as machine:
                result = machine.call(machine.evaluate(invocation.arguments[2], invocation.scope), ())
                operator.core.add_config(invocation.site, unit, convert(machine, result, CoreConfig.type))
    return diagnostics[::-1]


def _definition(machine: Machine, operator: OperatorBuilder, site: Site) -> Definition:
    @cache
    def locate(site: Site) -> Location:
        machine.spend(site.offset >> 11)
        return site.location

    def spend_on(ports: Ports) -> Ports:
        machine.spend(sum(10 + len(port.dtypes) // 8 for group in ports for port in group))
        return ports

    rows = Rows(operator, locate)
    attributes = tuple(attributes_of(operator, locate))
    configs = operator.core.configs
    try:
        shared = spend_on(rows.expand())
    except ReadError:
        if not all(config.inputs or config.outputs for config in configs.values()):
            raise
        shared = rows.as_written()
    units = {}
    for unit, config in configs.items():
        ports = spend_on(rows.expand(config, unit)) if config.inputs or config.outputs else shared
        for port in (*ports[0], *ports[1]):
            if PLACEHOLDER_FORMAT in port.formats + port.unknown_shape_formats:
                message = f"{port.name} has a placeholder for a format on {unit}, which CANN cannot build"
                raise ReadError(port.location, message, rule=RULE)
        settings = _settings(operator, config)
        units[unit] = Signature(operator.op_type, *ports, attributes, settings, locate(config.site))
    base = Signature(operator.op_type, *shared, attributes, {}, locate(site))
    return Definition(
        operator.op_type,
        base.location,
        base,
        units,
        operator.hooks | operator.core.hooks,
        hccl_groups={name: locate(site) for name, site in operator.mc2.groups.items()},
        has_fallback=operator.has_fallback,
    )


def attributes_of(operator: OperatorBuilder, locate: Callable[[Site], Location]) -> Iterator[Attribute]:
    for name, item in operator.attributes.items():
        default = None if item.is_required else item.default
        suggested = item.given_value if item.is_required else None
        yield Attribute(
            name,
            item.value_type,
            item.is_required,
            default,
            item.version,
            location=locate(item.site),
            suggested=suggested,
        )


def _settings(operator: OperatorBuilder, config: CoreConfig) -> dict[str, str]:
    """The config's keys, then those that `op_build` adds."""
    settings = dict(config.settings)
    if operator.has_fallback:
        settings.setdefault("aclnnSupport.value", "support_aclnn")
    settings.setdefault("prebuildPattern.value", "Opaque")
    if "jitCompile.flag" not in settings:
        settings.setdefault("coreType.value", "AiCore")
    name = snake_case(operator.op_type)
    settings.setdefault("opFile.value", name)
    settings.setdefault("opInterface.value", name)
    if groups := operator.mc2.groups:
        settings["mc2.ctx"] = ",".join(f"mc2_context_{index}" for index in range(len(groups)))
    return settings

"""A plan becomes bindings: one for each aclnn function that its operators offer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.compile.steps import Steps, together
from opkit.cpu.inference.building import derive
from opkit.cpu.inference.extraction import Extracted
from opkit.cpu.inference.refusals import NotDerivedError
from opkit.cpu.inference.subject import GIVEN, Subject
from opkit.extension.api_headers import ApiFunction, declared_functions
from opkit.extension.matching import as_declared, as_defined
from opkit.extension.schema import Schema, default_name, operator_schema, python_name
from opkit.model.aclnn import GENERATED_PREFIXES, aclnn_functions, generated_headers
from opkit.model.config import CONFIG_NAME, OutputRule, TorchSettings
from opkit.model.definition import Signature
from opkit.model.diagnostics import Diagnostic, Location, Severity
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.names import snake_case
from opkit.plan.records import Plan, PlannedOperator

_FIRST_SUFFIX = "GetWorkspaceSize"
_NOTHING_EXTRACTED = Extracted({}, {}, {})


@dataclass(frozen=True)
class Binding:
    schema: Schema
    subject: Subject
    function: ApiFunction
    """Its parameters have their sources in the subject's signature."""
    is_generated: bool
    extracted: Extracted = _NOTHING_EXTRACTED


@dataclass
class Bindings:
    made: list[Binding] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    """For each function that is left out, or whose caller must pass its outputs."""

    def warn(self, rule: str, location: Location, message: str, hint: str) -> None:
        self.warnings.append(Diagnostic(rule, Severity.WARNING, location, message, hint))

    def leave_out(self, name: str, error: ReadError) -> None:
        found = error.diagnostic
        self.warn("not-bound", found.location, f"{name} is left out: {found.message}", found.hint)


def bind_plans(compiler: Compiler, plans: Sequence[Plan]) -> Steps[Bindings]:
    by_type: dict[str, list[tuple[Plan, PlannedOperator]]] = {}
    for plan in plans:
        for operator in (*plan.core_operators, *plan.operators):
            by_type.setdefault(operator.op_type, []).append((plan, operator))
    bindings, seen, work = Bindings(), set(), []
    for entries in by_type.values():
        plan, operator = entries[0]
        on_units = {item.unit: item for _, item in entries if item.kind is operator.kind}
        for draft in _drafts(plan, list(on_units.values()), bindings):
            # Operators of one folder share its headers.
            if draft.function.name not in seen:
                seen.add(draft.function.name)
                work.append(_completed(compiler, plan, operator, draft, bindings))
    bindings.made = [binding for binding in (yield from together(work)) if binding]
    bindings.warnings.sort(key=lambda warning: warning.location)
    return bindings


def _drafts(plan: Plan, operators: Sequence[PlannedOperator], bindings: Bindings) -> Iterator[Binding]:
    operator, settings = operators[0], operators[0].torch
    signature = _with_all_rows(operators)
    subject = Subject(operator.name, signature, settings.only_for(()), tuple(item.unit for item in operators))
    others = {item.op_type for item in plan.operators} - {operator.op_type}
    written = []
    for name in operator.sources.api_headers:
        for function in declared_functions(plan.paths[name], plan.read(name)):
            if isinstance(function, ReadError):
                bindings.leave_out(name.rpartition("/")[2], function)
            elif function.name.removeprefix("aclnn") not in others:
                written.append(function)
    generated = (
        _generated_function(operator, signature) if operator.aclnn_type == "aclnn" or not written else None
    )
    functions = [*([generated] if generated else []), *written]
    if not functions:
        hint = "Write one in op_api/."
        if operator.kernels:
            hint += f" Or give it `aclnn: aclnn` in {CONFIG_NAME}, and have one generated."
        bindings.warn(
            "not-bound", signature.location, f"{operator.op_type} is left out: it has no aclnn function", hint
        )
    main = next(
        (item for item in functions if item.name == f"aclnn{operator.op_type}"), functions and functions[0]
    )
    outputs: set[str] = set()
    for function in functions:
        is_main = function is main and (
            function is generated or len(functions) == 1 or function.name == f"aclnn{operator.op_type}"
        )
        name = (
            default_name(subject) if is_main else python_name(snake_case(function.name.removeprefix("aclnn")))
        )
        try:
            draft = _draft(
                name,
                function,
                replace(subject, takes_other_dtypes=function is not generated),
                settings,
                bindings,
            )
        except ReadError as error:
            bindings.leave_out(function.name, error)
            outputs.update(settings.shapes, settings.dtypes)
        else:
            outputs.update(port.name for port in draft.subject.signature.outputs)
            yield draft
    for name, rule in (*settings.shapes.items(), *settings.dtypes.items()):
        if functions and name not in outputs:
            raise ReadError(
                rule.location, f"{operator.op_type} has no output {name}", did_you_mean(name, outputs)
            )


def _draft(
    name: str, function: ApiFunction, subject: Subject, settings: TorchSettings, bindings: Bindings
) -> Binding:
    signature = subject.signature
    if subject.takes_other_dtypes:
        matched = as_defined(function, signature) if all(port.dtypes for port in signature.ports) else None
        signature, parameters = matched or as_declared(function, signature, settings.shapes)
        function = function._replace(parameters=parameters)
    for parameter in function.parameters:
        if parameter.source and not parameter.c_type:
            raise ReadError(
                parameter.source.location, f"aclnn cannot pass the list of lists {parameter.source.name}"
            )
    for port in signature.outputs:
        if port.shape_depends_on_compute:
            hint = "PyTorch would have to wait for it. Bind it by hand."
            raise ReadError(port.location, f"only its kernel knows the shape of {port.name}", hint)
    subject = replace(subject, signature=signature, settings=settings.only_for(signature.outputs))
    if signature.op_type == function.name:
        _check_declared(subject, bindings)
    return Binding(operator_schema(name, subject), subject, function, not subject.takes_other_dtypes)


def _check_declared(subject: Subject, bindings: Bindings) -> None:
    """For a function of which only the header is known."""
    signature, settings = subject.signature, subject.settings
    for port in subject.results:
        if port.name not in settings.dtypes:
            message = f"{port.name} has a rule for its shape, and none for its dtype"
            raise ReadError(
                settings.shapes[port.name].location,
                message,
                f"Add dtypes: {{{port.name}: ...}} beside shapes.",
            )
    if not settings.shapes and signature.outputs:
        names = ", ".join(port.name for port in signature.outputs)
        message = (
            f"{signature.op_type} does not take the parameters of its definition, so it returns nothing, "
            f"and counts as writing to {names}"
        )
        hint = f"Give its outputs shapes and dtypes in {CONFIG_NAME}. docs/torch.md has the syntax."
        bindings.warn("shape-not-derived", signature.location, message, hint)


def _completed(
    compiler: Compiler, plan: Plan, operator: PlannedOperator, draft: Binding, bindings: Bindings
) -> Steps[Binding | None]:
    subject = draft.subject
    if not subject.results:
        return draft
    try:
        return replace(
            draft,
            extracted=(yield from derive(compiler, plan, operator, subject, draft.function.name)).extracted,
        )
    except NotDerivedError as error:
        found = error.diagnostic
        names = ", ".join(port.name for port in subject.results)
        bindings.warn(
            found.rule,
            found.location,
            f"{found.message}. The caller of {draft.schema.name} must pass {names}",
            found.hint,
        )
        rules = {port.name: OutputRule(GIVEN, found.location) for port in subject.results}
        subject = replace(
            subject, settings=replace(subject.settings, shapes={**subject.settings.shapes, **rules})
        )
        return replace(draft, subject=subject, schema=operator_schema(draft.schema.name, subject))


def _generated_function(operator: PlannedOperator, signature: Signature) -> ApiFunction | None:
    """That of the newest version, which has all parameters."""
    if not operator.has_generated_api or not operator.kernels:
        return None
    functions = aclnn_functions(signature, GENERATED_PREFIXES[operator.aclnn_type])
    name = next(
        name
        for name in reversed(functions)
        if name.replace(_FIRST_SUFFIX, f"Tensor{_FIRST_SUFFIX}") in functions
        or not any(port.value_depend for port in signature.inputs)
    )
    header = generated_headers(signature, operator.aclnn_type)[-1]
    return ApiFunction(name.removesuffix(_FIRST_SUFFIX), functions[name][:-2], header, signature.location)


def _with_all_rows(operators: Sequence[PlannedOperator]) -> Signature:
    """The signature of the aclnn API, with the rows of every unit."""
    base = operators[0].base_signature
    if not operators[0].kernels:
        from opkit.cpu.run.aicpu import with_rows

        return with_rows(base) if base.ports and all(port.dtypes for port in base.ports) else base
    names = [port.name for port in base.ports]
    own = [item.signature for item in operators if [port.name for port in item.signature.ports] == names] or [
        base
    ]
    rows = dict.fromkeys(
        tuple((port.dtypes[row], port.formats[row]) for port in item.ports)
        for item in own
        for row in range(item.row_count)
    )
    ports = tuple(
        replace(
            port, dtypes=tuple(row[place][0] for row in rows), formats=tuple(row[place][1] for row in rows)
        )
        for place, port in enumerate(base.ports)
    )
    return replace(base, inputs=ports[: len(base.inputs)], outputs=ports[len(base.inputs) :])

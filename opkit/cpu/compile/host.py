"""An operator's shape inference and tiling, as one library."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from opkit.actions.graph import Action, Input
from opkit.cpu.compile import protocol
from opkit.cpu.compile.compiler import Compiler, emulator
from opkit.cpu.compile.devkit import canns_matmul_tiling
from opkit.cpu.compile.host_source import Compilation, compilation_of, compile_source
from opkit.cpu.compile.steps import Steps, source_texts
from opkit.model.targets import LIBRARY_MACROS, SourceRole
from opkit.model.units import DEFAULT_UNIT, UNITS
from opkit.plan.records import Plan, PlannedOperator

_REGISTERS_FUNCTIONS = re.compile(r"\b(SetTiling|SetInfer\w+|IMPL_OP\w*)\s*\(")
_OF_GRAPHS = re.compile(rb"\.\s*(?:OpExecuteFunc|GenerateTask)\s*\(|\bfallback_comm\.h")
_OF_CALLS = re.compile(rb"\.\s*(?:Tiling|Infer\w+)\s*\(")
_IN_RUNTIME = re.compile(
    r"(ge|gert|fe|std|matmul_tiling|opkit|platform_ascendc|AscendC|optiling::TilingDef|Ops::NN::LegacyCommonMgr)::"
)
_OF_OPBASE = "Ops::Base::"
_DESCRIBE_MILLISECONDS = "10000"


class TilingClasses(NamedTuple):
    """What the host declares with `BEGIN_TILING_DATA_DEF`."""

    structs: Mapping[str, str]
    """By name, the kernel's version of each class. Nested ones come first."""
    registered: Mapping[str, str]
    """The class for `<Type>` and for `<Type>_<tiling key>`."""


class HostBuild(NamedTuple):
    library: Action
    classes: TilingClasses


def build_host(compiler: Compiler, plan: Plan, operator: PlannedOperator) -> Steps[HostBuild]:
    """Compiles the operator's own sources, and those of its dependencies that it turns out to need."""
    own, support = operator.sources, operator.support
    chosen = dict.fromkeys(_for_this_unit(plan, operator, own.tiling + own.inference))
    definitions = source_texts(plan, own.definitions)
    chosen.update({name: None for name, text in definitions.items() if _REGISTERS_FUNCTIONS.search(text)})
    shared = _for_this_unit(plan, operator, support.tiling + support.inference)
    spare = source_texts(plan, (name for name in shared if name not in chosen))
    registration = re.compile(rf"^[A-Z_]+\(\s*\"?{re.escape(operator.op_type)}\b", re.MULTILINE)
    wanted = [*chosen, *(name for name, text in spare.items() if registration.search(text))]

    objects: dict[str, Action] = {}
    while True:
        for name in wanted:
            objects[name] = compile_source(compiler, name, host_compilation(plan, operator, name))
        spare = {name: text for name, text in spare.items() if name not in objects}
        texts = source_texts(plan, plan.closure(objects)).values()
        of_cann = canns_matmul_tiling(compiler, plan.checkouts, texts)
        library = compiler.link(f"the host library of {operator.op_type}", [*objects.values(), *of_cann])
        if not spare:
            yield [library]
            break
        listing = _list_undefined(compiler, library)
        results = yield [listing]
        wanted = _defining(results[listing].raw_log, spare)
        if not wanted:
            break

    if not _mentions(plan, objects, "TILING_DATA_DEF"):
        return HostBuild(library, TilingClasses({}, {}))
    description = _describe(compiler, operator, library)
    results = yield [description]
    return HostBuild(library, _tiling_classes(protocol.decode(results[description].path().read_bytes())))


def _for_this_unit(plan: Plan, operator: PlannedOperator, sources: Iterable[str]) -> Iterator[str]:
    """Upstream links the register-based units' tiling for all units. What is built on atvoss is left out."""
    for name in sources:
        is_foreign = not UNITS.get(operator.unit, UNITS[DEFAULT_UNIT]).is_regbase and re.search(
            "regbase|arch35", name
        )
        if not _serves_graphs_only(plan, name) and (not is_foreign or not _mentions(plan, [name], "atvoss/")):
            yield name


def _serves_graphs_only(plan: Plan, source: str) -> bool:
    text = plan.read(source)
    return bool(_OF_GRAPHS.search(text)) and not _OF_CALLS.search(text)


def _mentions(plan: Plan, sources: Iterable[str], word: str) -> bool:
    return any(word in text for text in source_texts(plan, plan.closure(sources)).values())


def host_compilation(plan: Plan, operator: PlannedOperator, source: str) -> Compilation:
    """A source with both roles is compiled once here, and so gets the macros of both libraries."""
    own, support = operator.sources, operator.support
    by_role = {
        SourceRole.TILING: own.tiling + support.tiling,
        SourceRole.INFERENCE: own.inference + support.inference,
    }
    roles = [role for role, names in by_role.items() if source in names] or list(by_role)
    first = [f"-D{LIBRARY_MACROS[role]}" for role in roles]
    return compilation_of(plan, source, roles[0], plan.host, first=first)


def _list_undefined(compiler: Compiler, library: Action) -> Action:
    command = [compiler.companion("nm"), "--undefined-only", "--demangle", "library.so"]
    name = library.name.replace("link", "list the needs of", 1)
    return Action(name, command, {"library.so": library.output()}, [], compiler.tools, cost=0.01)


def _defining(listing: str, texts: Mapping[str, str]) -> list[str]:
    """The sources that look as if they define a symbol of `nm`'s listing."""
    symbols = re.findall(r"^\s+U (?:\w+ for )?([\w:~]+)", listing, re.MULTILINE)
    symbols = [symbol for symbol in symbols if not _IN_RUNTIME.match(symbol)]
    # Of opbase, the runtime has all but atvoss.
    of_atvoss = _definition_of(symbols)
    of_others = _definition_of(symbol for symbol in symbols if not symbol.startswith(_OF_OPBASE))
    return [
        name for name, text in texts.items() if (of_atvoss if "/atvoss/" in name else of_others).search(text)
    ]


def _definition_of(symbols: Iterable[str]) -> re.Pattern[str]:
    patterns = set()
    for symbol in symbols:
        *scopes, name = symbol.split("::")
        scope = rf"(?:\b{scopes[-1]}::|[ \t*&])" if scopes else r"[ \t*&]"
        patterns.add(rf"{scope}{name}\s*[(=]|\b{name}::\w+\s*\(")
    # Definitions start in the first column, calls do not.
    return re.compile(rf"^(?=\w)[^\n(=;]*?(?:{'|'.join(sorted(patterns)) or '(?!)'})", re.MULTILINE)


def _describe(compiler: Compiler, operator: PlannedOperator, library: Action) -> Action:
    request = protocol.host_request(UNITS[operator.unit], "./library.so", "describe", operator.op_type)
    inputs: dict[str, Input] = {
        "worker": compiler.worker("host").output(),
        "library.so": library.output(),
        "request": protocol.encode(request),
    }
    return Action(
        f"list the tiling classes of {operator.op_type}",
        [*emulator(), "./worker", "request", "reply", "-1", _DESCRIBE_MILLISECONDS],
        inputs,
        ["reply"],
        environment={"ASAN_OPTIONS": "detect_leaks=0", "GCOV_PREFIX": "."},
        cost=0.01,
    )


def _tiling_classes(records: Iterable[protocol.Record]) -> TilingClasses:
    fields: dict[str, list[str]] = {}
    registered = {}
    for record in records:
        if record["kind"] == "class":
            fields[record["name"]] = []
        elif record["kind"] == "field":
            length = f"[{record['length']}]" if record["length"] else ""
            fields[record["class"]].append(f"    {record['type']} {record['name']}{length} = {{}};\n")
        elif record["kind"] == "registered":
            registered[record["as"]] = record["class"]
    structs = {name: f"struct alignas(8) {name} {{\n{''.join(lines)}}};" for name, lines in fields.items()}
    return TilingClasses(structs, registered)

"""An operator's inference functions, cut out of its host sources and retyped, as sources of their own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from opkit.actions.graph import Action, Trace
from opkit.cpu.compile.compiler import INFERENCE_PRELUDE, Compiler
from opkit.cpu.compile.host import host_compilation
from opkit.cpu.compile.steps import Steps, source_texts
from opkit.cpu.inference.declarations import HostDeclaration, HostText
from opkit.cpu.inference.refusals import NotDerivedError
from opkit.cpu.inference.retyping import retyped
from opkit.cpu.inference.slicing import DTYPE, SHAPE, InferenceRegistration, Slice, registrations
from opkit.cpu.inference.table import FUNCTION_TYPES
from opkit.model.cpp_text import c_string
from opkit.plan.records import Plan, PlannedOperator
from opkit.read.cpp.source import parse

_MENTIONS = {SHAPE: r"InferShape\s*\(", DTYPE: r"Infer(?:Out)?DataType\w*\s*\("}


class Extracted(NamedTuple):
    sources: Mapping[str, bytes]
    """By the name of the source that each comes from."""
    registrations: Mapping[str, InferenceRegistration]
    """By step."""
    symbols: Mapping[str, str]
    """By step."""


def extract(
    compiler: Compiler, plan: Plan, operator: PlannedOperator, steps: Sequence[str], label: str
) -> Steps[Extracted]:
    """The steps that the operator does not register are left out. All symbols begin with `label`."""
    own, support = operator.sources, operator.support
    names = [*own.inference, *own.definitions, *own.graph, *own.tiling, *support.inference, *support.graph]
    reader = _Reader(compiler, plan, operator, source_texts(plan, [*names, *support.tiling]))
    found: dict[str, tuple[Slice, InferenceRegistration]] = {}
    for step in steps:
        if registered := (yield from reader.registration(step)):
            found[step] = registered
            registered[0].add(registered[1].function.encode("latin-1"))
    yield from reader.complete()

    symbols = {step: f"{label}_{step}" for step in found}
    parts = {name: part.declarations for name, part in reader.slices.items()}
    for step, (part, registration) in found.items():
        parts[part.source.name].append(_export(symbols[step], registration))
    for items in parts.values():
        items[:] = (_with_linkage(item, reader.slices.values()) for item in items)
    parts = {name: items for name, items in parts.items() if any(item.names for item in items)}
    texts = iter(retyped([item for items in parts.values() for item in items]))
    sources = {
        name: _source(reader.slices[name].source, [(item, next(texts)) for item in items], label)
        for name, items in parts.items()
    }
    return Extracted(sources, {step: item for step, (_, item) in found.items()}, symbols)


class _Reader:
    """Preprocesses only the sources whose text suggests that they are needed."""

    def __init__(
        self, compiler: Compiler, plan: Plan, operator: PlannedOperator, texts: Mapping[str, str]
    ) -> None:
        self._compiler, self._plan, self._operator, self._texts = compiler, plan, operator, texts
        self.slices: dict[str, Slice] = {}

    def registration(self, step: str) -> Steps[tuple[Slice, InferenceRegistration] | None]:
        op_type = self._operator.op_type
        candidates = [name for name, text in self._texts.items() if re.search(rf"\b{op_type}\b", text)]
        likely = [name for name in candidates if re.search(_MENTIONS[step], self._texts[name])]
        # A macro of a header may register it.
        own = self._operator.sources
        hidden = [name for name in (*own.inference, *own.definitions) if self._headers_mention(name, step)]
        for names in (likely, hidden):
            parts = yield from self._read(names)
            found = [
                (part, item)
                for part in parts
                for item in registrations(part.source, op_type)
                if item.step == step
            ]
            if len({(part, item.function.rpartition("::")[2]) for part, item in found}) > 1:
                raise NotDerivedError(
                    found[0][1].location, f"{step} is also registered at {found[-1][1].location}"
                )
            if found:
                return found[0]
        return None

    def complete(self) -> Steps[None]:
        """Follows prototypes into the sources that define them. The linker names what stays undefined."""
        sought: set[bytes] = set()
        while wanted := {name for part in self.slices.values() for name, _ in part.undefined()} - sought:
            sought |= wanted
            for name in sorted(wanted):
                # Definitions start in the first column, calls do not.
                pattern = re.compile(
                    rf"^(?=\w)[^\n(=;]*?\b{re.escape(name.decode())}\s*(?:::|[(={{\[])", re.MULTILINE
                )
                for part in (
                    yield from self._read(key for key, text in self._texts.items() if pattern.search(text))
                ):
                    if part.defines(name):
                        part.add(name)

    def _headers_mention(self, name: str, step: str) -> bool:
        texts = source_texts(self._plan, self._plan.closure([name])).values()
        return any(re.search(_MENTIONS[step], text) for text in texts)

    def _read(self, names: Iterable[str]) -> Steps[list[Slice]]:
        wanted = list(dict.fromkeys(names))
        actions = {name: self._preprocess(name) for name in wanted if name not in self.slices}
        if actions:
            results = yield list(actions.values())
            for name, action in actions.items():
                self.slices[name] = Slice(
                    HostText(name, results[action].path().read_bytes(), self._plan.paths)
                )
        return [self.slices[name] for name in wanted]

    def _preprocess(self, name: str) -> Action:
        compiler, compilation = self._compiler, host_compilation(self._plan, self._operator, name)
        quick = (
            []
            if compiler.is_clang
            else ["-fpch-preprocess", "-ftrack-macro-expansion=0", "-fno-working-directory"]
        )
        return Action(
            f"find the inference in {name.partition('/')[2]}",
            [
                compiler.path,
                *compiler.host.flags,
                *compilation.arguments,
                *quick,
                "-E",
                "-dI",
                name,
                "-o",
                "host.i",
            ],
            {**compiler.host.inputs, **compilation.inputs},
            ["host.i"],
            compiler.tools,
            cost=0.1,
            trace=Trace.HEADERS,
        )


def _with_linkage(declaration: HostDeclaration, slices: Iterable[Slice]) -> HostDeclaration:
    """The runtime's C functions stay so. The operator's become C++, so that each copy has its own name."""
    if not declaration.is_in_c_block or any(
        part.defines(name) for part in slices for name in declaration.names
    ):
        return declaration
    return replace(declaration, text=b'extern "C" ' + declaration.text.removeprefix(b"extern "))


def _export(symbol: str, registration: InferenceRegistration) -> HostDeclaration:
    within, line = registration.within, registration.location.line
    members = f"{registration.function}, {c_string(within.file)}, {line}"
    text = f'extern "C" const {FUNCTION_TYPES[registration.step]} {symbol} = {{{members}}};'.encode("latin-1")
    # Nothing of an unnamed namespace can be exported, and its names are seen outside it.
    namespaces = tuple(filter(None, within.namespaces))
    return replace(
        within, text=text, location=registration.location, namespaces=namespaces, outline=parse(text)
    )


def _source(host: HostText, declarations: Sequence[tuple[HostDeclaration, bytes]], label: str) -> bytes:
    lines = [f"#include {header}".encode() for header in (f'"{INFERENCE_PRELUDE}"', *host.includes)]
    # `using namespace` may name one of which nothing is kept.
    used = {word for item, _ in declarations for word in item.words}
    for namespaces in dict.fromkeys(item.namespaces for item in host.declarations):
        if any(name.removeprefix("inline ").encode() in used for name in namespaces):
            lines.append(b" ".join(_within(namespaces, [])))
    # Each operator's copy of a shared function has types of its own, and so needs a name of its own.
    for namespaces, group in groupby(declarations, lambda pair: _namespaces_of(pair[0], label)):
        texts = (
            b"#line %d %s\n%s" % (item.location.line, c_string(item.file).encode(), text)
            for item, text in group
        )
        lines += _within(namespaces, texts)
    return b"\n".join(lines) + b"\n"


def _namespaces_of(declaration: HostDeclaration, label: str) -> tuple[str, ...]:
    stays = declaration.is_qualified or declaration.text.startswith((b"using namespace", b'extern "C"'))
    return declaration.namespaces if stays else (*declaration.namespaces, f"inline {label}")


def _within(namespaces: Sequence[str], texts: Iterable[bytes]) -> Iterator[bytes]:
    openings = (
        f"inline namespace {name.removeprefix('inline ')} {{"
        if name.startswith("inline ")
        else f"namespace {name} {{"
        for name in namespaces
    )
    yield " ".join(openings).encode()
    yield from texts
    yield b"}" * len(namespaces)

"""The files of an extension. They need PyTorch and torch_npu to compile, and nothing of opkit or of CANN."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.compile.native import NATIVE
from opkit.cpu.compile.steps import run_steps
from opkit.cpu.compile.tables import generated_headers
from opkit.direct.launchers import read_launchers
from opkit.extension.bindings import Binding, bind_plans
from opkit.extension.schema import Schema, checked_name, launcher_schemas
from opkit.extension.tables import BoundLauncher, contents_function, contents_source
from opkit.model.diagnostics import Diagnostic, display_path
from opkit.model.errors import FindingsError, OpkitError, UsageError
from opkit.model.resources import PACKAGE
from opkit.plan.records import Plan

MARK = b"Written by `opkit bind`. Do not edit it.\n"
"""Ends the first line of every file."""
LIBRARY_SOURCE = "library.cpp"
"""The one source that includes PyTorch."""

_OWN_INCLUDE = re.compile(rb'^#include "(opkit/[^"]+)"', re.MULTILINE)
_LIBRARY = """\
#include "opkit/extension/library.h"

const opkit::extension::Contents& {contents}();

TORCH_LIBRARY_FRAGMENT({namespace}, library) {{ opkit::extension::define(library, {contents}()); }}
"""
_CMAKE = """\
# For a target that has the headers and libraries of PyTorch and torch_npu: include this file, and call
# opkit_add_bindings(TARGET).
set(OPKIT_BINDINGS_DIR "${{CMAKE_CURRENT_LIST_DIR}}" CACHE INTERNAL "")

function(opkit_add_bindings target)
  target_sources(${{target}} PRIVATE
{sources})
  target_include_directories(${{target}} PRIVATE "${{OPKIT_BINDINGS_DIR}}")
  target_compile_features(${{target}} PRIVATE cxx_std_17)
  target_link_options(${{target}} PRIVATE -ldl)
endfunction()
"""


@dataclass(frozen=True)
class Extension:
    namespace: str
    schemas: Sequence[Schema]
    files: dict[str, bytes]
    """The sources to compile are the `.cpp` files at the top."""
    warnings: Sequence[Diagnostic]

    @property
    def sources(self) -> list[str]:
        return _sources(self.files)


def make_extension(plans: Sequence[Plan], kernels: Sequence[Path], namespace: str) -> Extension:
    """`kernels` are libraries that `opkit compile` built."""
    checked_name(namespace, "a namespace")
    bindings = run_steps(bind_plans(Compiler(), plans), keep_going=True)
    launchers = [bound for path in kernels for bound in _launchers(path)]
    schemas = [item.schema for item in bindings.made] + [item.schema for item in launchers]
    if not schemas:
        raise FindingsError("there is nothing to bind", bindings.warnings)
    for name, count in Counter(schema.name for schema in schemas).items():
        if count > 1:
            hint = "Give one of them another name, with operators: {OP: {torch: {name: NAME}}} in opkit.yaml."
            raise OpkitError(f"{count} operators would be torch.ops.{namespace}.{name}", hint)
    files = {
        LIBRARY_SOURCE: _LIBRARY.format(namespace=namespace, contents=contents_function(namespace)).encode(),
        "bindings.cpp": contents_source(namespace, bindings.made, launchers).encode(),
        "inference.cpp": b'#include "opkit/inference/runtime.cpp"\n',
        **{name: text for binding in bindings.made for name, text in _inference_files(binding).items()},
    }
    files = {name: b"// " + MARK + text for name, text in _with_includes(files).items()}
    listed = "\n".join(f'    "${{OPKIT_BINDINGS_DIR}}/{name}"' for name in _sources(files))
    files["bindings.cmake"] = b"# " + MARK + _CMAKE.format(sources=listed).encode()
    return Extension(namespace, schemas, dict(sorted(files.items())), bindings.warnings)


def _sources(files: Sequence[str] | dict[str, bytes]) -> list[str]:
    return sorted(name for name in files if name.endswith(".cpp") and "/" not in name)


def _inference_files(binding: Binding) -> dict[str, bytes]:
    texts = binding.extracted.sources.values()
    return {f"{binding.schema.name}.shapes{number or ''}.cpp": text for number, text in enumerate(texts)}


def _launchers(library: Path) -> list[BoundLauncher]:
    if not library.is_file() or not (content := library.read_bytes()).startswith(b"\x7fELF"):
        raise UsageError(f"{display_path(library)} is no library", "Give one that `opkit compile` has built.")
    launchers = list(read_launchers(content).values())
    for launcher in launchers:
        if not any(item.is_stream for item in launcher.parameters):
            message = f"{launcher.name} takes no stream, so it cannot run in order with PyTorch's kernels"
            raise OpkitError(message, "Give it an aclrtStream parameter, and launch on that.")
    schemas = launcher_schemas(library.name.partition(".")[0].removeprefix("lib"), launchers)
    return [
        BoundLauncher(schema, launcher, library.name)
        for schema, launcher in zip(schemas, launchers, strict=True)
    ]


def _with_includes(files: dict[str, bytes]) -> dict[str, bytes]:
    generated, pending = generated_headers(), list(files.values())
    while pending:
        for name in map(bytes.decode, _OWN_INCLUDE.findall(pending.pop())):
            if name not in files:
                below = name.removeprefix("opkit/")
                own = PACKAGE / "extension/native" / below.removeprefix("extension/")
                files[name] = (
                    generated.get(name)
                    or (own if below.startswith("extension/") else NATIVE / below).read_bytes()
                )
                pending.append(files[name])
    return files

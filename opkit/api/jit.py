"""`opkit.jit`: a direct-launch source as a Python function."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from opkit.actions.reads import Reads
from opkit.call.findings import CallError
from opkit.call.observing import Observation, Observed, allowing
from opkit.call.settings import Settings
from opkit.call.tensors import as_arrays, mark_changed, tensors_in
from opkit.direct.arguments import bind, usage
from opkit.direct.building import Built, LibraryRequest, build_library
from opkit.direct.launchers import Launcher, read_launchers
from opkit.direct.on_cpu import call_on_cpu
from opkit.direct.on_npu import call_on_npu
from opkit.model.errors import did_you_mean

StrPath = str | os.PathLike[str]

_kernels: dict[object, tuple[JitKernel, Reads]] = {}


class JitKernel(Observed):
    """A built library. Call it when it has one launcher; each launcher is also an attribute."""

    def __init__(self, built: Built, settings: Settings) -> None:
        self.path = built.path
        self.device = built.device
        self.launchers = read_launchers(built.path.read_bytes())
        self._built = built
        self._settings = settings

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<kernel {', '.join(map(usage, self.launchers.values())) or self.path} on {self.device}>"

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        if not self.launchers:
            hint = (
                'A launcher is an extern "C" function, or one that holds a <<<...>>>, in the source itself.'
            )
            raise CallError("the source has no launcher", hint)
        if len(self.launchers) > 1:
            raise CallError("the source has several launchers", f"Call one of .{', .'.join(self.launchers)}.")
        return self._call(*self.launchers.values(), *arguments, **keywords)

    def __getitem__(self, name: str) -> Callable[..., Any]:
        return partial(self._call, self.launchers[name])

    def __getattr__(self, name: str) -> Callable[..., Any]:
        known = vars(self).get("launchers", {})
        if name not in known:
            raise AttributeError(f"the kernel has no launcher {name!r}. {did_you_mean(name, known)}".strip())
        return self[name]

    def _call(self, launcher: Launcher, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        if self._built.cpu is None:
            return call_on_npu(self._built, bind(launcher, arguments, keywords))
        arrays = {
            id(tensor): (tensor, as_arrays(tensor)) for tensor in tensors_in([*arguments, *keywords.values()])
        }

        def plain(value: Any) -> Any:
            return arrays[id(value)][1] if id(value) in arrays else value

        call = bind(
            launcher, [*map(plain, arguments)], {name: plain(item) for name, item in keywords.items()}
        )
        result, findings = call_on_cpu(self._built, call, self._settings)
        for tensor, array in arrays.values():
            if any(buffer.written and buffer.array is array for buffer in call.buffers):
                mark_changed(tensor, array)
        self._report(
            Observation(launcher.name, allowing(self._allowed_rules() if findings else (), findings))
        )
        return result

    def _allowed_rules(self) -> tuple[str, ...]:
        """In `opkit.yaml`, a direct-launch kernel has the name of its file."""
        from opkit.read.project import project_of

        sources, root = self._built.sources, self._settings.project
        path = sources.paths.get(sources.entry)
        return project_of(path, Path(root) if root else None).config.allowed_rules(path.stem) if path else ()


def jit(
    source: StrPath,
    *,
    kernel_type: str = "aiv",
    defines: Mapping[str, object] | None = None,
    include_folders: Iterable[StrPath] = (),
    compute_unit: str | None = None,
    device: str | None = None,
    sanitize: bool | None = None,
    version: str = "",
    lazy_runtime: bool = False,
    options: Iterable[str] = (),
    toolkit: StrPath | None = None,
    timeout: float | None = None,
) -> JitKernel:
    """Compile a file, or source text with a line break in it, unless the cache has the result.

    The device is that of the running `opkit test`, else the NPU when bisheng is found, else the CPU.
    Calling this again is cheap, and notices edits. `timeout` is the most CPU seconds for a call on the CPU.
    """
    settings = Settings.from_environment()
    if isinstance(include_folders, (str, Path)):
        include_folders = [include_folders]
    request = LibraryRequest(
        source.encode() if isinstance(source, str) and "\n" in source else os.path.abspath(source),
        kernel_type,
        tuple(sorted((name, _macro_value(value)) for name, value in (defines or {}).items())),
        tuple(map(os.path.abspath, include_folders)),
        compute_unit or settings.compute_unit,
        device or settings.device,
        settings.sanitize or None if sanitize is None else sanitize,
        version,
        lazy_runtime,
        (options,) if isinstance(options, str) else tuple(options),
        os.path.abspath(toolkit) if toolkit else "",
        settings.coverage_dir,
    )
    settings = settings if timeout is None else replace(settings, timeout=timeout)
    key = (request, settings, os.environ.get("OPKIT_CACHE_DIR"))
    if key not in _kernels or not _kernels[key][1].hold():
        reads = Reads()
        with reads.recording():
            _kernels[key] = JitKernel(build_library(request), settings), reads
    return _kernels[key][0]


def _macro_value(value: object) -> str:
    """As with a bare -DNAME, None is 1."""
    return "1" if value is None else str(int(value) if isinstance(value, bool) else value)

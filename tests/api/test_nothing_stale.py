"""After an edit by any route, an incremental result is the clean one, and has the new value."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from opkit import jit, load
from opkit.model.errors import OpkitError
from tests.api.routes import BY_OPTIONS, IN_THE_PROJECT, ON_THE_MACHINE, Routes, clean_build
from tests.cann.conftest import double, doubles  # noqa: F401
from tests.cann.projects import TILING, folder_tree, operator, package_tree, run_with_toolkit, tiling
from tests.cpu.run.conftest import OPERATORS
from tests.trees import write_tree

HOST = "math/scale/op_host"
ALL = [*ON_THE_MACHINE, *BY_OPTIONS, *IN_THE_PROJECT]
CALL = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).RouteTotal())"


def edits(names, each=False):
    """A few random sequences. With `each`, also every route once, and back for those that add a file."""
    sequences = st.lists(st.tuples(st.sampled_from(names), st.integers(0, 2)), min_size=2, max_size=3)
    every = [(name, 2) for name in names] + [
        (name, 0) for name in ("hiding", "optional", "shadow") if name in names
    ]
    count = settings(
        max_examples=int(os.environ.get("OPKIT_TEST_EDIT_SEQUENCES", 2)),
        phases=[Phase.explicit, Phase.generate],
    )
    return lambda test: count(
        (example(sequence=every) if each else lambda same: same)(given(sequence=sequences)(test))
    )


@pytest.fixture
def world(tmp_path_factory, monkeypatch):
    # One folder for all, since a new search path would compile the runtime again.
    far = tmp_path_factory.getbasetemp() / "far away"

    def make(names, host_folder=HOST):
        shutil.rmtree(far, ignore_errors=True)
        routes = Routes(far, tmp_path_factory.mktemp("project"), host_folder, names)
        for name, value in routes.environment.items():
            monkeypatch.setenv(name, value)
        return routes

    return make


def scale_by_the_total(routes):
    shutil.copytree(OPERATORS / "math/scale", routes.project / "math/scale", dirs_exist_ok=True)
    for name, old, new in (
        ("op_host/scale_tiling.cpp", "namespace optiling {", f"{routes.source}namespace optiling {{"),
        (
            "op_host/scale_tiling.cpp",
            "    return c",
            "context->GetTilingData<ScaleTilingData>()->total = RouteTotal(); return c",
        ),
        ("op_kernel/scale_tiling_key.h", "length;", "length, total;"),
        (
            "op_kernel/scale.cpp",
            "DataCopyPad(out",
            "Adds(tile, tile, T(data.total), count); PipeBarrier<PIPE_ALL>(); DataCopyPad(out",
        ),
    ):
        path = routes.project / "math/scale" / name
        path.write_text(path.read_text().replace(old, new))


def total_of(scale):
    return scale(np.zeros(1, "float32"))[0]


@edits(ALL, each=True)
def test_a_held_operator(world, sequence):
    routes = world(ALL)
    scale_by_the_total(routes)
    held = load(routes.project / "math/scale")
    assert total_of(held) == 0
    for name, value in sequence:
        routes.set(name, value)
        assert total_of(held) == routes.total, name
    with clean_build():
        assert total_of(load(routes.project / "math/scale")) == routes.total
    program = held.backend.program
    assert total_of(held) == routes.total and held.backend.program is program


@edits(ALL)
def test_a_cpu_package_and_an_operator_held_from_it(world, opkit, sequence):
    def package():
        arguments = ("-C", routes.project, "--toolchain", "cpu", "--format", "json")
        return Path(opkit("package", *arguments).json[0]["path"])

    routes = world(ALL)
    scale_by_the_total(routes)
    held = load(package())
    for name, value in [*sequence, ("nested", 7)]:
        routes.set(name, value)
        incremental = package().read_bytes()
        assert total_of(held) == routes.total, name
    with clean_build():
        assert package().read_bytes() == incremental


@pytest.mark.parametrize("kind", ["cann", "source"])
@edits([*ALL[1:], "library"], each=True)
def test_a_package_for_the_device(world, double, opkit, kind, sequence):  # noqa: F811
    def installed():
        path = opkit("package", "-C", routes.project, "--toolchain", kind, "--format", "json").json[0]["path"]
        if kind == "cann":
            return package_tree(path)
        opkit("install", path, "--install-path", routes.far / "target", "--quiet")
        tree = folder_tree(routes.far / "target/vendors/customize")
        return {name: content for name, content in tree.items() if not name.startswith("scripts/")}

    # A source package refuses an absolute path.
    routes = world([*(ALL if kind == "cann" else ALL[1:]), "library"])
    files = {**operator("math/scale"), f"{HOST}/scale_tiling.cpp": tiling("scale", before=routes.source)}
    write_tree(routes.project, files)
    installed()
    for name, value in [*sequence, *([("absolute", 5)] if kind == "cann" else [])]:
        routes.set(name, value)
        tree = installed()
        library = write_tree(routes.far, {"tiling.so": tree[TILING]}) / "tiling.so"
        assert int(run_with_toolkit(CALL, library)) == routes.total, name
    with clean_build():
        assert installed() == tree


@pytest.mark.parametrize("device", ["cpu", "npu"])
@edits([*ON_THE_MACHINE, "own", "shadow"], each=True)
def test_the_jit(world, npu_toolkit, device, sequence):
    def built(timeout=None):
        options = {"options": ["-lroute"], "toolkit": npu_toolkit} if device == "npu" else {}
        return jit(
            source, device=device, include_folders=[routes.project / "include"], timeout=timeout, **options
        )

    def total(kernel):
        if device == "cpu":
            return kernel.RouteTotal()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("ASCEND_HOME_PATH", str(npu_toolkit))
            return int(run_with_toolkit(CALL, kernel.path))

    extra = ["library"] if device == "npu" else []
    routes = world([*ON_THE_MACHINE, "own", "shadow", *extra], "kernel")
    text = routes.source.replace('[[gnu::visibility("default")]] ', "")
    source = write_tree(routes.host, {"total.asc": text}) / "total.asc"
    built()
    for name, value in [*sequence, *((name, 4) for name in extra)]:
        routes.set(name, value)
        assert total(built()) == routes.total, name
    incremental = built()
    assert built() is incremental
    with clean_build():
        # Another time limit is another kernel object, and no other build.
        assert built(timeout=99).path == incremental.path


def test_a_held_operator_that_failed_builds_once_the_header_is_there(world):
    routes = world(ALL)
    scale_by_the_total(routes)
    held = load(routes.project / "math/scale")
    write_tree(routes.far, {"environment/below/nested.h": '#include "later.h"\n'})
    with pytest.raises(OpkitError, match=r"later\.h"):
        total_of(held)
    write_tree(routes.far, {"environment/below/later.h": "#define NESTED 9\n"})
    assert total_of(held) == 9


def test_a_kernel_follows_a_header_outside_the_project(world, double, opkit):  # noqa: F811
    routes = world(["absolute"])
    write_tree(routes.far, {"absolute.h": f'#include "{routes.far}/deeper.h"\n', "deeper.h": "// first"})
    write_tree(routes.project, operator("math/scale", f'#include "{routes.far}/absolute.h"'))
    for text in ("// first", "// second"):
        write_tree(routes.far, {"deeper.h": text})
        tree = package_tree(opkit("package", "-C", routes.project, "--format", "json").json[0]["path"])
        assert all(text.encode() in content for name, content in tree.items() if name.endswith(".o"))

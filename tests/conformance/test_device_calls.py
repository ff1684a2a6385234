"""The functions that opkit calls on a device, against CANN's headers and the output of op_build."""

import gzip
import json
import subprocess

import pytest

from opkit.model import acl
from opkit.model.dtypes import DTYPES
from opkit.model.errors import OpkitError
from opkit.model.formats import FORMATS
from opkit.npu.installed import choose_function
from opkit.npu.ops_info import signature_of
from tests.doubles.npu import compile_library, make_npu_toolkit, run_python

REPOSITORIES = ("ops-math", "ops-nn", "ops-cv", "DrivingSDK")
SAME_IN_A_CALL = """
#include <type_traits>
#include "acl/acl.h"
#include "aclnn/acl_meta.h"
template <class A, class B> constexpr bool alike = sizeof(A) == sizeof(B) &&
    std::is_pointer_v<A> == std::is_pointer_v<B> &&
    std::is_floating_point_v<A> == std::is_floating_point_v<B>;
template <class R, class... A, class S, class... B> constexpr bool Same(R (*)(A...), S (*)(B...))
{
    return alike<R, S> && (alike<A, B> && ...);
}
"""
# Every operator is called. Its function, declared as op_build declares it, checks each handle's kind.
CALL_ALL = """
import json, sys
from collections import Counter
from pathlib import Path
import numpy as np
from opkit.model.errors import OpkitError
from opkit.read.definition import read_definitions
from opkit.call.binding import Call, numpy_dtype
from opkit.npu import aclnn
from opkit.npu.acl import open_device
from opkit.npu.installed import choose_function, load_functions

VALUES = {"int": 7, "float": 0.5, "bool": True, "str": "s"}
vendor, report = Path(sys.argv[1]), Counter()
open_device(0).runtime.load_nnopbase()
for path, functions in json.loads((vendor / "expected.json").read_text()).items():
    for definition in read_definitions(Path(path)).definitions:
        base = definition.base
        name, parameters = choose_function(vendor, base, "aclnn")
        assert [list(item[:2]) for item in parameters] == functions[name + "GetWorkspaceSize"], path
        report["equal"] += 1
        signature = next(iter(definition.units.values()), base)
        for row in range(signature.row_count):
            try:
                dtypes = [numpy_dtype(port.dtypes[row]) for port in signature.ports]
                break
            except (OpkitError, IndexError):
                dtypes = None
        if dtypes is None:
            report["no_numpy_dtype"] += 1
            continue
        inputs = tuple((np.ones(1, dtype),) for dtype in dtypes[: len(signature.inputs)])
        values = tuple(VALUES.get(item.type, (1,)) for item in signature.attributes)
        call = Call(signature, inputs, values, (None,) * len(signature.outputs), (row,))
        loaded = load_functions(Path(functions["library"]), name, parameters)
        try:
            with open_device(0).session() as session:
                outputs = aclnn.run(loaded, session, call, row, (((1,),),) * len(signature.outputs))
        except OpkitError as error:
            assert "has no parameter for" in error.message, path
            report["tensors_only_in_a_unit"] += 1
            continue
        assert all(len(tensors) == 1 for tensors in outputs), path
        report["called"] += 1
print(json.dumps(report))
"""


def test_prototypes_and_constants_are_those_of_the_headers(upstream):
    checks = [
        f"Same({name}, ({item.result} (*)({', '.join(item.parameters)}))0)"
        for name, item in {**acl.ASCENDCL, **acl.NNOPBASE}.items()
    ]
    constants = {
        "ACL_ERROR_REPEAT_INITIALIZE": acl.REPEAT_INITIALIZE,
        "ACL_ERROR_INTERNAL_ERROR": acl.INTERNAL_ERROR,
        "ACL_MEMCPY_HOST_TO_DEVICE": acl.HOST_TO_DEVICE,
        "ACL_MEMCPY_DEVICE_TO_HOST": acl.DEVICE_TO_HOST,
        "ACL_MEM_MALLOC_HUGE_FIRST": acl.MALLOC_HUGE_FIRST,
        **{item.enumerator.replace("DT_", "ACL_"): item.code for item in DTYPES.values() if item.numpy},
        **{
            f"ACL_FORMAT_{name}": FORMATS[name]
            for name in ("ND", "NCHW", "NHWC", "NCDHW", "FRACTAL_NZ", "NCL")
        },
    }
    checks += [f"{name} == {value}" for name, value in constants.items()]
    source = SAME_IN_A_CALL + "".join(f"static_assert({check});\n" for check in checks)
    folders = ["runtime/include/external", "opbase/include/nnopbase", "ge/inc/external"]
    command = [
        "g++",
        "-std=c++17",
        "-w",
        "-fsyntax-only",
        *(f"-I{upstream / name}" for name in folders),
        "-xc++",
        "-",
    ]
    done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


def records_of(shared_data, repository):
    with gzip.open(shared_data / "ops-info" / f"{repository}.jsonl.gz") as lines:
        return [record for record in map(json.loads, lines) if record["aclnn"]]


@pytest.mark.parametrize("repository", REPOSITORIES)
def test_an_installed_operator_is_called_rightly_or_refused(shared_data, repository, tmp_path):
    header = tmp_path / "op_api/include/aclnn.h"
    header.parent.mkdir(parents=True)
    counts = {"equal": 0, "refused": 0}
    for record in records_of(shared_data, repository):
        for op_type, expected in record["aclnn"].items():
            header.write_text(f"int aclnn{op_type}GetWorkspaceSize({', '.join(map(' '.join, expected))});")
            for info in list(record["ops"].get(op_type, {}).values())[:1]:
                try:
                    _, parameters = choose_function(tmp_path, signature_of(op_type, info, tmp_path), "aclnn")
                except OpkitError:
                    counts["refused"] += 1
                else:
                    assert [item.c_type for item in parameters] == [kind for kind, _ in expected], record[
                        "def"
                    ]
                    counts["equal"] += 1
    print(repository, counts)
    assert counts["refused"] < 0.05 * counts["equal"]


def checking_function(name, parameters):
    wanted = {"int64_t": "p{} == 7", "double": "p{} == 0.5", "bool": "p{}", "char *": "*p{} == 's'"}
    lines = [
        f'TestRequire({wanted[kind].format(index)}, "{name}");'
        if kind in wanted
        else f'TestRequireKind(p{index}, "{kind.removeprefix("const ").rstrip(" *")}");'
        for index, (kind, _) in enumerate(parameters[:-2])
    ]
    declared = ", ".join(f"{kind} p{index}" for index, (kind, _) in enumerate(parameters))
    last = len(parameters) - 1
    lines.append(f"return TestPrepare(Nothing, nullptr, p{last - 1}, p{last});")
    second = name.removesuffix("GetWorkspaceSize")
    return f'extern "C" int {name}({declared}) {{ {" ".join(lines)} }}\nSECOND_FUNCTION({second})\n'


@pytest.mark.parametrize("repository", REPOSITORIES)
def test_calls_have_the_signatures_that_op_build_writes(upstream, shared_data, repository, tmp_path):
    toolkit = make_npu_toolkit(tmp_path / "cann")
    records = records_of(shared_data, repository)
    expected, libraries = {}, []
    for record in records:
        functions = {f"aclnn{op_type}GetWorkspaceSize": items for op_type, items in record["aclnn"].items()}
        functions.update(record.get("aclnn_variants", {}))
        # A repository can define one op type twice.
        index = next(
            (i for i, taken in enumerate(libraries) if taken.keys().isdisjoint(functions)), len(libraries)
        )
        libraries += [{}] * (index == len(libraries))
        libraries[index].update(functions)
        expected[str(upstream / repository / record["def"])] = {
            **functions,
            "library": str(tmp_path / str(index)),
        }
    for index, functions in enumerate(libraries):
        text = "".join(checking_function(*item) for item in functions.items())
        (tmp_path / "api.cpp").write_text(f'#include "acl/acl.h"\nstatic void Nothing(void*) {{}}\n{text}')
        compile_library(toolkit, tmp_path / f"{index}/op_api/lib/libcust_opapi.so", tmp_path / "api.cpp")
    (tmp_path / "expected.json").write_text(json.dumps(expected))

    report = json.loads(run_python(CALL_ALL, tmp_path, ASCEND_HOME_PATH=toolkit).stdout)

    print(repository, report)
    assert report["equal"] == sum(len(record["aclnn"]) for record in records)
    assert report["called"] > 0.98 * report["equal"]

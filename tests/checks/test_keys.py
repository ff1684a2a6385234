from dataclasses import replace

import pytest

from opkit.model.definition import Port, Signature
from opkit.model.kernels import Kernel, KernelOptions, derive_kernels
from opkit.model.keys import CallTensor, call_key, select_kernel, simplified_keys
from tests.checks.cases import entry

HALF, FLOAT = CallTensor("float16"), CallTensor("float32")


def port(name, *dtypes, **fields):
    return Port(name, dtypes=dtypes, formats=("ND",) * len(dtypes), **fields)


def keys(item, mode=0, **file_fields):
    return simplified_keys("T", Kernel(item, file_fields), KernelOptions(mode, "high_precision"), "false")


def test_a_kernel_has_a_key_for_each_determinism_and_impl_mode():
    assert simplified_keys("T", Kernel(entry("float16")), KernelOptions()) == [
        f"T/d={flag},p={mode}/1,2/1,2" for flag in (0, 1) for mode in (1, 0)
    ]


@pytest.mark.parametrize("mode", [1, None])
def test_mode_1_holds_optional_tensors_list_lengths_and_attributes(mode):
    item = entry("float16")
    assert keys(item, mode) == []
    item["attrs"] = [
        {"name": name, "dtype": name, "value": value}
        for name, value in [("int", None), ("bool", True), ("string", "a")]
    ]
    item["outputs"] = [item["outputs"]]
    assert keys(item, mode) == ["T/d=0,p=2/1,2/1,2/1,2,1/,1,a"]
    assert keys(item, mode, optional_input_mode="gen_placeholder") == ["T/d=0,p=2/1,2/1,2,1/,1,a"]


def test_widths_query_lists_and_custom_keys():
    item = entry("float32")
    item["inputs"][0]["dtype_match_mode"] = "DtypeByte"
    item["outputs"][0]["dtypeForBinQuery"] = ["float32", "bool"]
    assert keys(item) == ["T/d=0,p=2/3,2/0,2", "T/d=0,p=2/3,2/12,2"]
    assert keys(item | {"simplified_key": "diy,7"}) == ["T/d=0,p=2/diy,7"]
    call = [CallTensor("uint32"), None, CallTensor("bool")]
    assert select_kernel([Kernel(entry("uint32")), Kernel(item)], KernelOptions(), call).entry is item


def test_a_call_finds_the_first_kernel_with_its_key():
    dtypes = ("float16", "float16", "float32")
    bias = port("bias", "float16", "float32", "float32", param_type="optional")
    signature = Signature("T", (port("x", *dtypes), bias), (port("y", *dtypes),))
    kernels = derive_kernels(signature)
    assert len(kernels) == 2
    for call, expected in [([HALF, FLOAT, HALF], kernels[0]), ([FLOAT, None, FLOAT], kernels[1])]:
        assert select_kernel(kernels, KernelOptions(), call) is expected
        assert call_key(signature, call) in simplified_keys("T", expected, KernelOptions())
    assert select_kernel(kernels, KernelOptions(), [HALF, None, FLOAT]) is None


def test_for_bin_query_folds_rows_into_one_kernel():
    x = port("x", "float16", "bfloat16", "float32", query_dtypes=("float16", "float16", "float32"))
    folded, alone = derive_kernels(Signature("T", (x,), (replace(x, name="y"),)))
    assert folded.inputs[0].fields["dtypeForBinQuery"] == ["float16", "bfloat16"]
    assert "dtypeForBinQuery" not in alone.inputs[0].fields

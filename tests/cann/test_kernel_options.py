from types import SimpleNamespace

import pytest

from opkit.cann.kernel_options import SortedOptions, sort_options
from opkit.model.errors import OpkitError
from opkit.model.kernels import KernelOptions
from tests.trees import write_tree


def sort(*options):
    return sort_options(
        SimpleNamespace(name="shift", unit="ascend910b", options=KernelOptions(compile_options=options))
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            ["-mllvm", "-a", "-mllvm -b", "-mllvm", "--oom"],
            {"compiler": ["-mllvm -a", "-mllvm -b", "-mllvm --oom"]},
        ),
        (
            ["-I", "-DAFTER=1", "", "-I", "/opt/include", "-D"],
            {"compiler": ["-DAFTER=1", "-I", "/opt/include"]},
        ),
        (["--cce-auto-sync=on"], {"compiler": ["--cce-auto-sync=on"]}),
        (["--tiling_key=3", '--tiling_key="1,5-6"'], {"tiling_keys": {1, 3, 5, 6}}),
        (['--kernel-template-input="A=1,2;B=3"'], {"template_input": "A=1,2;B=3"}),
        (["--op_relocatable_kernel_binary=False"], {}),
    ],
)
def test_sorting(options, expected):
    assert sort(*options) == SortedOptions(auto_sync=True, **expected)


@pytest.mark.parametrize(
    "option",
    [
        *("-mllvm", "--tiling_key", "--tiling_key=a", "--tiling_key=2-1", "--tiling_key=0-99999999999"),
        *("--kernel-template-input=", "--op_relocatable_kernel_binary=1", "--kernel-json-file=a.json"),
    ],
)
def test_what_cannot_be_passed_on_is_refused_with_a_cure(option):
    with pytest.raises(OpkitError, match="kernel options of shift on ascend910b") as raised:
        sort(option)
    assert raised.value.hint


def test_a_source_package_is_not_written_with_an_option_that_would_fail_later(project, opkit):
    write_tree(project, {"opkit.yaml": "operators: {shift: {compile_options: [--tiling_key=a]}}\n"})
    assert "no tiling key" in opkit("package", status=1).err

"""Scaffolds and samples are compiled for the CPU, and pass their own tests."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from opkit.model.units import UNITS
from tests.scaffold.formulas import formulas
from tests.trees import REPOSITORY

SUPPORTED_UNITS = [unit.name for unit in UNITS.values() if unit.platform]


def run_tests(root, *arguments, status=0):
    command = [sys.executable, "-m", "opkit", "test", "-C", str(root), "--strict", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout[-4000:] + done.stderr
    return done.stdout


def turn_off_auto_sync(root, names):
    with (root / "opkit.yaml").open("a") as config:
        config.write("operators:\n" + "".join(f"  {name}: {{auto_sync: false}}\n" for name in names))


@pytest.mark.parametrize("unit", SUPPORTED_UNITS)
def test_every_template_passes_on_every_unit(opkit, tmp_path, unit):
    for template in ("elementwise", "generic", *["reduce"] * (unit != "ascend910")):
        opkit("new", f"my_{template}", "--template", template, "-u", unit, "--dtype", "float16")
    # The longest shapes test the loops, which differ only with the copies.
    shapes = "" if unit in ("ascend910b", "ascend310p") else "not (400001 or 50001 or 3000)"
    assert "skipped" not in run_tests(tmp_path, "-k", shapes)


@pytest.mark.parametrize("unit", ["ascend910b", "ascend950"])
def test_templates_need_no_auto_sync(opkit, tmp_path, unit):
    options = {
        "plain": [],
        "formula": ["--expr", "y = where(a > b, exp(a) * b, tanh(abs(b))) + 1"],
        "mean": ["--reduction", "mean"],
        "peak": ["--reduction", "max"],
        "wired": ["--template", "generic"],
    }
    for name, own in options.items():
        opkit("new", name, *own, "-u", unit, "--dtype", "float16")
    turn_off_auto_sync(tmp_path, options)
    run_tests(tmp_path, "-k", "not (400001 or 50001)")


@pytest.mark.parametrize("unit", ["ascend910b", "ascend950"])
def test_matrix_products_pass_without_auto_sync(opkit, tmp_path, unit):
    formula = "y = where(r > 0, tanh(product * scale), alpha * r)"
    options = {
        "plain": ["--dtype", "bfloat16", "-o", "c:float32"],
        "fused": ["--dtype", "int8", "-i", "scale:float32", "--expr", formula],
    }
    for name, own in options.items():
        opkit("new", name, "--template", "matmul", *own, "-u", unit)
    turn_off_auto_sync(tmp_path, options)
    assert "40 passed" in run_tests(tmp_path)


def test_the_samples_need_no_auto_sync(tmp_path):
    root = Path(shutil.copytree(REPOSITORY / "samples", tmp_path / "samples"))
    turn_off_auto_sync(
        root, [folder.parent.name for folder in root.rglob("op_kernel") if "inc" not in folder.parts]
    )
    run_tests(root, "-k", "float16 and not (400001 or 50001)")


def test_the_default_test_fails_when_the_kernel_changes(opkit, tmp_path):
    opkit("new", "my_op")
    kernel = tmp_path / "custom/my_op/op_kernel/my_op.h"
    kernel.write_text(kernel.read_text().replace(" Add(", " Sub("))
    assert "differ" in run_tests(tmp_path, "-x", status=1)


def test_unusual_signatures_pass(opkit, tmp_path):
    for arguments in (
        "ints --expr 'y = abs(a - 3 * b) - n; a = relu(a)' -o y -o a -a n:int=2 --dtype int16,uint8",
        "peak --reduction max -a keep_dims:bool=false -i x:bf16 -o y:fp32",
        "wired -i in:optional -i xs:dynamic -i c:complex64 -o ys:dynamic"
        " -o o:optional -o c:complex64 --dtype int8"
        " -a p:list_int=[1,2] -a s:string=hi -a b:list_bool -a t:list_list_int=[[1],[]] -a np:int",
        "sink -i x:fp16",
    ):
        opkit("new", *shlex.split(arguments))
    run_tests(tmp_path, "-k", "not (400001 or 50001)")


@settings(max_examples=2, phases=[Phase.generate])
@given(drawn=st.lists(formulas(), min_size=4, max_size=4))
def test_kernel_and_reference_agree_on_drawn_expressions(opkit, tmp_path, drawn):
    root = tempfile.mkdtemp(dir=tmp_path)
    statements = "; ".join(f"y{index} = {formula}" for index, formula in enumerate(drawn))
    result = opkit("new", "drawn", "-C", root, "--expr", statements, "--dtype", "float32", status=None)
    assume(result.status == 0 and "note" not in result.err)
    run_tests(root, "-k", "37x129")


def test_the_samples_validate_and_pass(opkit):
    assert opkit("validate", "-C", REPOSITORY / "samples", "--strict", "--format", "json").json == []
    assert "Testing 6 operators" in run_tests(REPOSITORY / "samples", "-k", "float32 and not 50001")

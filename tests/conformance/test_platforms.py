"""The tables of units and architectures against CANN's platform files and headers."""

import configparser
import re
import subprocess

import pytest

from opkit.cpu.compile.protocol import platform_values
from opkit.model.architectures import ARCHITECTURES
from opkit.model.cube_facts import cube_facts
from opkit.model.units import RENAMED_UNITS, UNITS


@pytest.mark.parametrize(
    "name", [name for name, unit in UNITS.items() if unit.platform and name not in RENAMED_UNITS]
)
def test_a_unit_has_the_numbers_of_its_platform_file(upstream, name):
    unit = UNITS[name]
    file = configparser.ConfigParser(strict=False, interpolation=None, allow_no_value=True)
    file.read(next((upstream / "runtime/src/platform/platform_config").rglob(f"{unit.soc}.ini")), "utf-8")
    ours = {key: str(value) for key, value in platform_values(unit).items() if not key.startswith("opkit.")}
    # An intrinsic's name is in its value, and of two with one name the first key wins.
    section = "AICoreintrinsicDtypeMap"
    for _, line in sorted(file.items(section) if file.has_section(section) else (), reverse=True):
        file.set(section, *(line or "|").split("|")[:2])
    theirs = {key: file.get(*key.split("."), fallback="") for key in ours}
    theirs = {key: value or ("" if key in cube_facts("") else "0") for key, value in theirs.items()}
    # A chip whose cores are not split may leave this out.
    if theirs["SoCInfo.cube_core_cnt"] == "0":
        theirs["SoCInfo.cube_core_cnt"] = theirs["SoCInfo.ai_core_cnt"]
    assert ours == theirs


@pytest.mark.parametrize("number", ARCHITECTURES)
def test_an_architecture_has_the_constants_of_the_kernel_headers(upstream, number):
    header = (upstream / "asc-devkit/impl/basic_api/utils/kernel_utils_constants.h").read_text("utf-8")
    command = ["g++", "-E", "-P", f"-D__NPU_ARCH__={number}", "-xc++", "-"]
    alone = re.sub(r"#\s*include.*", "", header)
    text = subprocess.run(command, input=alone, capture_output=True, text=True, check=True).stdout
    sizes = [
        int(re.search(rf"\b{name} = (\d+) \* 1024;", text)[1]) * 1024
        for name in ("TOTAL_UB_SIZE", "TMP_UB_OFFSET")
    ]
    assert sizes == [ARCHITECTURES[number].ub_size, ARCHITECTURES[number].ub_scratch_offset]

"""Runs an example of asc-devkit with its own data script and its own check."""

import re
import shutil
import subprocess
import sys
import warnings

import opkit
from opkit.model.errors import OpkitError

MAIN = re.compile(r"\bint(?:32_t)? main\((?:[^,)]*,[^)]*?(\w+)(?:\[\])?|[^)]*)\)\s*\{")
START = """#include <unistd.h>
extern "C" int run_example() {{ int argc = 1; char *{arguments}[] = {{nullptr}};
chdir("{folder}");
freopen("printed.txt", "w", stdout); setbuf(stdout, nullptr);"""
UNITS = {"2201": "ascend910b", "3510": "ascend950"}


def examples(upstream, pattern):
    root = upstream / "asc-devkit/examples/01_simd_cpp_api"
    sources = (path for path in root.rglob("*") if path.suffix in (".asc", ".h"))
    folders = {path.parent for path in sources if re.search(pattern, path.read_bytes())}
    return sorted(folder for folder in folders if list(folder.glob("*.asc")))


def architectures(folder):
    """Those that its CMake offers, the default first."""
    line = re.search(r"set\(CMAKE_ASC_ARCHITECTURES .*", (folder / "CMakeLists.txt").read_text())
    return list(dict.fromkeys(re.findall("|".join(UNITS), line[0] if line else "2201")))


def scenarios(folder):
    texts = "".join(path.read_text() for path in (folder / "CMakeLists.txt", *folder.glob("*.asc")))
    numbers = re.findall(r"(?:SCENARIO_NUM|scenarioNum) (?:EQUAL|==) (\d+)", texts)
    return sorted(set(numbers), key=int) or ["1"]


def script(work, name, scenario, architecture):
    """With the arguments that the README gives it."""
    readme = re.sub(" +", " ", (work / "README_en.md").read_text())
    shown = re.search(rf"python3? \S*{name}((?: [^#\s`/]\S*)*)", readme)
    arguments = re.sub(r"\$\{?SCENARIO\w*\}?|(?<=scenarioNum[= ])\d+", scenario, shown[1] if shown else "")
    arguments = re.sub(r"dav-\d+|\$\{?\w*ARCH\w*\}?", f"dav-{architecture}", arguments)
    command = [sys.executable, work / "scripts" / name, *arguments.split()]
    return subprocess.run(command, cwd=work, capture_output=True, text=True)


def problem_of(folder, scenario, architecture, work):
    shutil.copytree(folder, work, ignore=shutil.ignore_patterns("figures"))
    generator, verifier = work / "scripts/gen_data.py", work / "scripts/verify_result.py"
    if generator.is_file():
        made = script(work, generator.name, scenario, architecture)
        if made.returncode:
            return f"its data script fails: {made.stderr[-200:]}"
    sources = list(work.glob(f"*_scenario_{scenario}.asc")) or sorted(work.glob("*.asc"))
    source = next(path for path in sources if MAIN.search(path.read_text()))
    text = MAIN.sub(lambda main: START.format(folder=work, arguments=main[1] or "argv"), source.read_text())
    source.write_text(text[: text.rindex("}")] + "return 0; }\n")
    # The macros that the examples' CMake files define.
    defines = {"SCENARIO_NUM": scenario, "SCENARIO": scenario, "CYCLENUMS": 1}
    defines |= {"NPU_ARCH": architecture, "ASC_ARCHITECTURES": architecture}
    try:
        # A recorded warning does not fail the test: an example is held to its own check.
        with warnings.catch_warnings(record=True):
            opkit.jit(source, compute_unit=UNITS[architecture], defines=defines, timeout=120).run_example()
    except OpkitError as error:
        return str(error)[:900]
    printed = (work / "printed.txt").read_text()
    if verifier.is_file():
        printed = script(work, verifier.name, scenario, architecture).stdout
    return "" if re.search(r"test pass", printed, re.IGNORECASE) else f"it printed: {printed[-300:]}"


def problem_on_any(folder, scenario, offered, work):
    """Some scenarios say that only the newer unit has them."""
    for architecture in offered:
        shutil.rmtree(work, ignore_errors=True)
        problem = problem_of(folder, scenario, architecture, work)
        if "Only dav-3510" not in problem:
            break
    return problem


def count_passing(folders, scratch, architecture=None):
    """Those that pass in every scenario, on this architecture or on their default one. Prints the others."""
    problems = {}
    for index, folder in enumerate(folders):
        for scenario in scenarios(folder):
            work = scratch / f"{index}-{scenario}"
            if problem := problem_on_any(
                folder, scenario, [architecture] if architecture else architectures(folder), work
            ):
                problems[folder] = f"{folder.name}, scenario {scenario}: {problem}"
                break
            shutil.rmtree(work)
    print(f"{len(folders) - len(problems)} of {len(folders)} pass", *problems.values(), sep="\n")
    return len(folders) - len(problems)

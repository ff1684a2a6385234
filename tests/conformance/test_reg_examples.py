"""asc-devkit's examples that use Reg, each with its own data script and its own check."""

import re
import shutil
import subprocess
import sys

import opkit
from opkit.model.errors import OpkitError

MAIN = re.compile(r"\bint(?:32_t)? main\([^)]*\)\s*\{")
START = """#include <unistd.h>
extern "C" int run_example() {{ int argc = 1; char* argv[] = {{nullptr}}; chdir("{folder}");
freopen("printed.txt", "w", stdout); setbuf(stdout, nullptr);"""


def examples(root):
    sources = (path for path in root.rglob("*") if path.suffix in (".asc", ".h"))
    return sorted({path.parent for path in sources if re.search(rb"\b(Reg|MicroAPI)::", path.read_bytes())})


def scenarios(folder):
    texts = "".join(path.read_text() for path in (folder / "CMakeLists.txt", *folder.glob("*.asc")))
    numbers = re.findall(r"(?:SCENARIO_NUM|scenarioNum) (?:EQUAL|==) (\d+)", texts)
    return sorted(set(numbers), key=int) or ["1"]


def script(work, name, *arguments):
    command = [sys.executable, work / "scripts" / name, *arguments]
    return subprocess.run(command, cwd=work, capture_output=True, text=True)


def problem_of(folder, scenario, work):
    shutil.copytree(folder, work, ignore=shutil.ignore_patterns("figures"))
    generator, verifier = work / "scripts/gen_data.py", work / "scripts/verify_result.py"
    if generator.is_file():
        option = re.search(r"""add_argument\(\s*["'](-+(?:scenario\w*|case))""", generator.read_text())
        if script(work, generator.name, *([option[1], scenario] if option else [])).returncode:
            return "its data script fails"
    (source,) = list(work.glob(f"*_scenario_{scenario}.asc")) or work.glob("*.asc")
    start = START.format(folder=work)
    text = MAIN.sub(lambda _: start, source.read_text())
    source.write_text(text[: text.rindex("}")] + "return 0; }\n")
    try:
        defines = {"SCENARIO_NUM": scenario, "SCENARIO": scenario, "NPU_ARCH": 3510}
        opkit.jit(source, compute_unit="ascend950", defines=defines, timeout=120).run_example()
    except OpkitError as error:
        return str(error)[:900]
    printed = (work / "printed.txt").read_text()
    if verifier.is_file():
        readme = (folder / "README_en.md").read_text()
        arguments = re.search(r"python3 \S*verify_result\.py((?: [^#\s`/]\S*)*)", re.sub(" +", " ", readme))[
            1
        ]
        printed = script(
            work, verifier.name, *re.sub(r"\$\{?SCENARIO_NUM\}?", scenario, arguments).split()
        ).stdout
    return "" if re.search(r"test pass", printed, re.IGNORECASE) else f"it printed: {printed[-300:]}"


def test_the_examples_pass_their_own_check(upstream, tmp_path):
    folders = examples(upstream / "asc-devkit/examples/01_simd_cpp_api")
    problems = {}
    for index, folder in enumerate(folders):
        for scenario in scenarios(folder):
            work = tmp_path / f"{index}-{scenario}"
            if problem := problem_of(folder, scenario, work):
                problems[folder] = f"{folder.name}, scenario {scenario}: {problem}"
                break
            shutil.rmtree(work)
    print(f"{len(folders) - len(problems)} of {len(folders)} pass", *problems.values(), sep="\n")
    assert len(folders) - len(problems) >= 34

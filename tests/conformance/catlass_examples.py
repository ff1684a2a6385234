"""Runs an example of catlass through `opkit.jit`, with the arguments of its README and its own check."""

import re
import shutil
import warnings

import opkit
from opkit.model.errors import OpkitError

MAIN = re.compile(r"\bint main\([^)]*\)\s*\{")
START = """extern "C" int run_example() {{ const char* argv[] = {{{arguments}}}; int argc = std::size(argv);
freopen("{printed}", "w", stdout); setbuf(stdout, nullptr); std::cerr.rdbuf(std::cout.rdbuf());"""
KERNEL_TYPES = {"cube": "aic", "vec": "aiv"}
# The examples check themselves with three plain loops.
LONGEST = 320


def examples(upstream):
    folders = sorted((upstream / "catlass/examples").glob("[0-9]*"))
    return [folder for folder in folders if "ascend950" not in folder.name]


def problem_of(folder, work):
    shutil.copytree(folder, work)
    sources = [path for path in work.glob("*.cpp") if MAIN.search(path.read_text())]
    readme = "".join(path.read_text() for path in sorted(work.glob("*.md")))
    shown = re.search(r"^\s*\./\w+((?: \d+)+)\s*$", readme, re.MULTILINE)
    if not sources or not shown or list(work.glob("gen_data.py")):
        return "it needs generated data or several sources"
    numbers = [min(int(word), LONGEST) for word in shown[1].split()]
    arguments = ", ".join(f'"{item}"' for item in (folder.name, *numbers))
    start = START.format(arguments=arguments, printed=work / "printed.txt")
    text = MAIN.sub(lambda _: start, sources[0].read_text())
    sources[0].write_text(text[: text.rindex("}")] + "return 0; }\n")
    kind = re.search(r"add_executable\(\S+\s+(\w+)", (work / "CMakeLists.txt").read_text())
    try:
        # A recorded warning does not fail the test.
        with warnings.catch_warnings(record=True):
            opkit.jit(
                sources[0],
                kernel_type=KERNEL_TYPES.get(kind and kind[1], "mix"),
                defines={"CATLASS_ARCH": 2201, "CATLASS_EXAMPLE_NAME": "example"},
                include_folders=[folder.parents[1] / "include", folder.parent / "common"],
                timeout=120,
            ).run_example()
    except OpkitError as error:
        return str(error)[-900:]
    printed = (work / "printed.txt").read_text()
    return "" if "Compare success" in printed and "failed" not in printed else f"it printed: {printed[-300:]}"

"""The docs' commands run, their links lead somewhere, and their references are current."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from opkit.model import limits
from tests import command_reference
from tests.trees import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def text_of(name):
    return (REPOSITORY / name).read_text(encoding="utf-8")


def blocks(name):
    return re.findall(r"^```(\w*)\n(.*?)^```", text_of(name), re.MULTILINE | re.DOTALL)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "TORCHINDUCTOR_CACHE_DIR": str(folder / ".inductor")}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")


def run_line(line, folder):
    result = run(["sh", "-c", line], folder)
    rule = line.partition("# fails with ")[2]
    assert result.returncode == bool(rule), f"{line}\n{result.stdout}{result.stderr}"
    assert rule in result.stdout
    return result.stdout


def run_python(code, folder):
    result = run([sys.executable, "-c", code], folder)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_tutorial(tmp_path):
    definition = tmp_path / "activation/swish/op_host/swish_def.cpp"
    for language, code in blocks("docs/tutorial.md"):
        if language == "sh":
            for line in code.splitlines():
                run_line(line, tmp_path)
        elif language == "python" and "import torch" in code:
            if find_spec("torch"):
                one_graph = "assert torch._dynamo.utils.counters['stats']['unique_graphs'] == 1"
                run_python(code + one_graph, tmp_path)
        elif language == "python":
            printed = [float(word) for word in run_python(code, tmp_path).strip("[] \n").split()]
            assert printed == pytest.approx([-0.119203, 0, 0.880797], abs=1e-5)
        elif language == "cpp":
            definition.write_text(re.sub(r'.*Attr\("alpha"\).*\n', rf"\g<0>{code}", definition.read_text()))
    assert (tmp_path / "installed/vendors/acme/opkit-manifest.json").is_file()
    assert (tmp_path / "dist/acme-source-ascend910b-noarch.run").is_file()


def test_the_readme(tmp_path):
    shutil.copytree(REPOSITORY / "samples", tmp_path / "samples", ignore=shutil.ignore_patterns("dist"))
    for language, code in blocks("README.md"):
        if language == "sh":
            lines = [line.removeprefix("./dev ") for line in code.splitlines()]
            folder = tmp_path if "samples" in code else tmp_path / "new"
            folder.mkdir(exist_ok=True)
            for line in (line for line in lines if line.startswith("opkit")):
                run_line(line, folder)
        elif language == "python":
            assert run_python(code, tmp_path).strip() == code.rpartition("# ")[2].strip()
    assert list(tmp_path.glob("samples/dist/*.run"))


@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
def test_the_backward_formula_of_the_pytorch_page(tmp_path):
    shutil.copytree(REPOSITORY / "samples", tmp_path / "samples", ignore=shutil.ignore_patterns("dist"))
    slope = "sigmoid(alpha * x) * (1 + alpha * x * (1 - sigmoid(alpha * x)))"
    run_line(f"opkit new swish_grad --expr 'y = dy * {slope}' --attr alpha:float=1.0", tmp_path)
    first, backward = (code for language, code in blocks("docs/torch.md") if language == "python")
    registration = """
opkit.torch.register("samples/activation/scaled_swish", "acme", name="swish")
opkit.torch.register("custom/swish_grad", "acme")
"""
    check = """
x = torch.randn(50, requires_grad=True)
results = torch.ops.acme.swish(x, 2.0), x * (2 * x).sigmoid()
ours, theirs = (torch.autograd.grad(y.sum(), x) for y in results)
torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)
"""
    run_python(first + registration + backward + check, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of("README.md")] == []


def test_the_command_reference_is_current():
    hint = "run: python -m tests.command_reference > docs/commands.md"
    assert text_of("docs/commands.md") == command_reference.page(), hint


def test_every_command_has_an_example():
    commands = [(name, command) for name, command in command_reference.commands() if name.count(" ") == 1]
    assert [name for name, command in commands if name not in command.help.partition("Example:")[2]] == []


def test_every_setting_is_documented():
    properties = json.loads(text_of("schemas/opkit.schema.json"))["properties"]
    keys = [*properties, *properties["operators"]["additionalProperties"]["properties"]]
    assert [key for key in keys if f"| `{key}` |" not in text_of("docs/configuration.md")] == []


def test_every_limit_is_documented():
    page = text_of("docs/limits.md")
    for name, value in vars(limits).items():
        if name.isupper():
            spellings = (f"{value:,}", f"{value / 1024**2:g} MiB", f"{value / 1024**3:g} GiB")
            assert any(re.search(rf"(?<![\d,]){spelling}(?!,?\d)", page) for spelling in spellings), name

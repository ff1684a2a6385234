import json
import os
import subprocess
import sys

import pytest

from opkit.checks.run import check_selected
from opkit.read import parallel
from opkit.read.project import Project
from tests.checks.cases import BINARY, DEFINITION, FOLDER, INI, KERNEL, Case, findings
from tests.trees import REPOSITORY, operator_files, write_tree

ATTR_COUNT = ("attr-count", "error")
CRLF = ("ini-crlf", "warning")


@pytest.fixture
def faulty(tmp_path):
    """An error in the binary JSON and a warning in the ini."""
    case = Case()
    for item in case.entries:
        item["attrs"].pop()
    case.replace(INI, "\n", "\r\n")
    return case.write(tmp_path)


def test_text_shows_both_lines_and_what_to_do(opkit, faulty):
    assert opkit("validate", BINARY, status=1).out == (
        "error[attr-count]: the entry lacks the definition's attribute `mode`, so the compile fails or the "
        "kernel loses its name (and 1 more in this file)\n"
        f"  --> {BINARY}:40:7\n"
        "   |\n"
        '40 |       "attrs": [\n'
        "   |       ^^^^^^^^^^\n"
        f"  --> {DEFINITION}:11:15\n"
        "   |\n"
        '11 |         this->Attr("mode").AttrType(OPTIONAL).String("fast");\n'
        "   |               ----------------------------------------------- defined here\n"
        "help: Run `opkit sync`.\n\n"
        "Checked 1 file: 1 error.\n"
    )


def test_text_cuts_long_lines_and_disarms_control_characters(opkit, tmp_path):
    case = Case()
    case.data = {"_comment": "注释\x7f" * 500} | case.data
    case.entries[1]["bin_filename"] = "Scale_\x1b[2J"
    case.data["op_type"] = "Scale\x1b[2J\n"
    case.put(BINARY, json.dumps(case.data, ensure_ascii=False))
    case.write(tmp_path)
    out = opkit("validate", status=1).out
    assert not {"\x1b", "\x7f"} & set(out)
    assert max(len(line) for line in out.splitlines() if " | " in line) <= 125


def test_github_annotations(opkit, faulty):
    error, warning = opkit("validate", "--format", "github", status=1).out.splitlines()
    assert error.startswith(f"::error title=opkit (attr-count),file={BINARY},line=40,col=7::the entry lacks")
    assert error.endswith(f"%0A{DEFINITION}:11:15: defined here%0ARun `opkit sync`.")
    assert warning.startswith("::warning title=opkit (ini-crlf),")


def test_sarif(opkit, faulty):
    (faulty / "math").rename(faulty / "数 学")
    [run] = opkit("validate", "--format", "sarif", status=1).json["runs"]
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {"attr-count", "ini-crlf"}
    assert [(result["ruleId"], result["level"]) for result in run["results"]] == [ATTR_COUNT, CRLF]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": BINARY.replace("math", "%E6%95%B0%20%E5%AD%A6")},
        "region": {"startLine": 40, "startColumn": 7},
    }


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (BINARY, [ATTR_COUNT]),
        (INI, [ATTR_COUNT, CRLF]),
        (DEFINITION, [ATTR_COUNT, CRLF]),
        (KERNEL, [ATTR_COUNT, CRLF]),
        (FOLDER, [ATTR_COUNT, CRLF]),
        (f"{FOLDER}/op_host/config", [ATTR_COUNT, CRLF]),
    ],
)
def test_a_path_checks_its_operator_and_no_other(opkit, faulty, path, expected):
    write_tree(faulty, {"math/broken/op_host/broken_def.cpp": "OP_ADD("})
    assert findings(opkit, path, path) == expected
    assert findings(opkit) == [ATTR_COUNT, CRLF, ("unreadable", "error")]


def test_lone_files_are_checked_as_far_as_possible(opkit, tmp_path):
    case = Case()
    case.copy_entry()
    write_tree(tmp_path, {"a/x_binary.json": case.text(), "b.json": "{", "c_def.cpp": "OP_ADD("})
    assert findings(opkit, "a") == [("duplicate-key-identical", "warning")]
    assert findings(opkit, "b.json", "c_def.cpp") == [("invalid-json", "error"), ("unreadable", "error")]


def test_wrong_calls(opkit, faulty):
    assert "no file or folder nowhere" in opkit("validate", "nowhere", status=2).err
    assert "Did you mean ini-crlf" in opkit("validate", "--select", "ini-clrf", status=2).err


def test_selection_and_strict(opkit, faulty):
    assert findings(opkit, "--select", "ini-*") == [CRLF]
    opkit("validate", "--ignore", "attr-count", "--strict", status=1)
    opkit("validate", "--ignore", "attr-count,ini-crlf", "--strict")


@pytest.mark.parametrize(
    "pattern", ["math/scale", "math/*/op_host/**/*.json", "**/math/**", "*_binary.json", "scale"]
)
def test_ignores_by_path(opkit, faulty, pattern):
    rules = {"per_path_ignores": {pattern: ["attr-count"], "nn": ["all"]}}
    write_tree(faulty, {"opkit.yaml": json.dumps({"version": 1, "validate": rules})})
    assert findings(opkit) == [CRLF]


def test_the_command_line_wins_over_the_configuration(opkit, faulty):
    write_tree(faulty, {"opkit.yaml": "version: 1\nvalidate:\n  ignore: [ini-crlf]\n"})
    assert findings(opkit) == [ATTR_COUNT]
    assert findings(opkit, "--extend-select", "ini-crlf") == [ATTR_COUNT, CRLF]


@pytest.mark.parametrize(
    "text", ["validate:\n  ignore: [nonsense]", "operators:\n  scael: {auto_sync: false}"]
)
def test_a_misspelt_name_in_the_configuration_is_located(opkit, tmp_path, text):
    write_tree(Case().write(tmp_path), {"opkit.yaml": f"version: 1\n{text}\n"})
    [found] = opkit("validate", "opkit.yaml", "--format=json", status=1).json
    assert (found["path"], found["line"]) == ("opkit.yaml", 3)


def test_fix_keeps_every_other_byte_and_diff_previews_it(opkit, tmp_path):
    case = Case()
    clean = json.dumps(case.data, indent="\t").replace("\n", "\r\n").replace(": 0.0", " : 1.0")
    case.put(BINARY, "\ufeff" + clean.replace('"float16"', '"fp16"').replace("1.0", "1"))
    path = case.write(tmp_path) / BINARY
    before = path.read_bytes()
    patch = opkit("validate", "--diff", status=1).out
    assert path.read_bytes() == before
    subprocess.run(["git", "apply"], input=patch.encode(), check=True, capture_output=True)
    assert path.read_bytes() == clean.encode()
    path.write_bytes(before)
    path.chmod(0o664)
    assert "fixed" in opkit("validate", "--fix").out
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (clean.encode(), 0o664)
    assert opkit("validate", "--diff").out == ""


def test_links_are_followed_and_loops_are_not(opkit, faulty):
    config = faulty / FOLDER / "op_host/config"
    (config / "loop").symlink_to(config)
    (config / "itself").symlink_to("itself")
    (faulty / INI).rename(faulty / "shared.txt")
    (faulty / INI).symlink_to(faulty / "shared.txt")
    assert findings(opkit, "--fix") == [ATTR_COUNT]
    assert (faulty / INI).is_symlink()


def test_several_processes_find_the_same(opkit, faulty, monkeypatch):
    for name in ("nn/scale", "nn/a", "nn/b", "nn/c"):
        write_tree(faulty, operator_files(name))
    alone = opkit("validate", "--format=json", status=1).json
    monkeypatch.setattr(parallel, "_JOBS_PER_PROCESS", 1)
    assert opkit("validate", "--format=json", status=1).json == alone
    assert len(alone) == 3


def test_packaging_passes_over_what_only_canns_scripts_choke_on(tmp_path):
    case = Case()
    case.put(BINARY, "\ufeff" + json.dumps(case.data))
    case.put(INI, "[Scale]\ndefault=0 ; 默认\n")
    case.put(BINARY.replace("ascend910b", "ascend310p"), "{")
    project = Project(case.write(tmp_path))
    found = check_selected(project, [(project.operators_named("scale")[0], "ascend910b")])
    assert sorted((item.rule, item.severity.value) for item in found) == [
        ("ini-value", "warning"),
        ("invalid-json", "warning"),
        ("op-type-line", "warning"),
    ]


def test_a_clean_file_needs_no_heavy_library(tmp_path):
    Case().write(tmp_path)
    script = f"import sys; from opkit.cli.app import run; run(['validate', '{BINARY}']); print(*sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    out = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
    assert "no findings" in out
    heavy = {"typer", "rich", "jsonschema", "jsonschema_rs", "yaml", "numpy", "multiprocessing"}
    assert not heavy & set(out.split())

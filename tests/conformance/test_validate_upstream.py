"""`validate`, `--fix` and `sync` on CANN's operator repositories, as they are and as they were."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.checks.cases import DEFINITION, Case
from tests.trees import REPOSITORY

TREES = ("ops-math", "ops-nn", "ops-cv")
# For these the reference data says "error" on evidence from outside the files.
MAY_BE_WARNINGS = {"bin-filename-prefix", "def-dtype-uncovered", "duplicate-key-optional"}


def severities(opkit, root, *arguments):
    """By path below the root and rule, the severities of the findings."""
    found = {}
    for item in opkit("validate", "-C", root, "--format=json", *arguments, status=None).json:
        path = Path(os.path.abspath(item["path"])).relative_to(root).as_posix()
        found.setdefault((path, item["rule"]), set()).add(item["severity"])
    return found


def git(folder, *arguments):
    identity = ["-c", "user.name=opkit", "-c", "user.email=opkit@localhost"]
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments])


@pytest.mark.parametrize("tree", TREES)
def test_known_defects_are_found_and_no_other_error(opkit, upstream, shared_data, tree):
    known = [
        item for item in json.loads((shared_data / "known-defects.json").read_bytes()) if item["repo"] == tree
    ]
    found = severities(opkit, upstream / tree)
    errors = {(item["path"], item["kind"]) for item in known if item["severity"] == "error"}
    warnings = {(item["path"], item["kind"]) for item in known if item["severity"] == "warning"}
    assert warnings and not (errors | warnings) - found.keys()
    reported = {key for key, levels in found.items() if "error" in levels}
    assert reported <= errors
    assert {rule for _, rule in errors - reported} <= MAY_BE_WARNINGS


def test_fixed_bugs_are_found_before_their_fix_and_not_after(opkit, shared_data, histories, tmp_path):
    def reported_files(bug, commit):
        [repository] = histories.glob(f"*{bug['repo']}")
        repository = repository / "repo" if (repository / "repo").is_dir() else repository
        root = tmp_path / commit
        # A definition may include headers from a shared folder beside its own.
        siblings = git(
            repository, "ls-tree", "--name-only", commit, f"{Path(bug['op_dir']).parent}/"
        ).decode()
        folders = [bug["op_dir"], *(name for name in siblings.splitlines() if name.endswith("_common"))]
        with tarfile.open(fileobj=io.BytesIO(git(repository, "archive", commit, *folders))) as archive:
            archive.extractall(root, filter="data")
        found = severities(opkit, root, root / bug["op_dir"])
        assert "unreadable" not in {rule for _, rule in found}
        paths = {path for path, rule in found if rule == bug["kind"]}
        # A finding about the prototype stands at the definition.
        return paths if bug["kind"] == "op-type-vs-proto" else paths & set(bug["files"])

    bugs = [
        bug
        for bug in json.loads((shared_data / "history-bugs.json").read_bytes())
        if bug["statically_detectable"]
    ]
    assert bugs
    assert [bug["op_dir"] for bug in bugs if not reported_files(bug, bug["fix_commit"] + "^")] == []
    assert [bug["op_dir"] for bug in bugs if reported_files(bug, bug["fix_commit"])] == []


@pytest.mark.parametrize("tree", [*TREES, "DrivingSDK"])
def test_fix_and_sync_bring_no_new_finding_and_settle(opkit, upstream, tmp_path, tree):
    def contents():
        return {path: path.read_bytes() for path in root.rglob("*") if path.suffix in (".json", ".ini")}

    unread = shutil.ignore_patterns(".git", "tests", "docs", "*.md", "*.png")
    root = Path(shutil.copytree(upstream / tree, tmp_path / tree, symlinks=True, ignore=unread))
    before, original = severities(opkit, root), contents()
    for command in (["validate", "--fix"], ["sync"], ["sync", "--prune"]):
        opkit(*command, "-C", root, status=None)
        after, settled = severities(opkit, root), contents()
        assert [
            key for key, levels in after.items() if not levels <= before.get(key, set()) | {"warning"}
        ] == []
        assert sorted(after.keys() - before.keys()) == []
        opkit(*command, "-C", root, status=None)
        opkit("validate", "--fix", "-C", root, status=None)
        assert contents() == settled
    assert settled != original
    opkit("sync", "--check", "-C", root)


@pytest.mark.usefixtures("upstream")
def test_the_hook_rejects_a_new_attribute_until_sync(opkit, tmp_path, monkeypatch):
    """pre-commit installs opkit from this repository, so it needs a package index."""
    pytest.importorskip("pre_commit")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    hooks, project = tmp_path / "hooks", tmp_path / "project"
    git(tmp_path, "clone", "--quiet", REPOSITORY, hooks)

    def hook():
        git(project, "add", ".")
        command = [sys.executable, "-m", "pre_commit", "try-repo", hooks, "opkit-validate"]
        return subprocess.run(command, cwd=project, capture_output=True, text=True)

    case = Case()
    git(case.write(project), "init", "--quiet")
    git(project, "add", ".")
    git(project, "commit", "--quiet", "--message", "Add scale")
    case.replace(DEFINITION, "this->AICore", 'this->Attr("axis").Int(); this->AICore')
    case.write(project)
    rejected = hook()
    assert (rejected.returncode, "error[attr-count]" in rejected.stdout) == (1, True), rejected.stdout
    opkit("sync", "-C", project)
    accepted = hook()
    assert (accepted.returncode, "Passed" in accepted.stdout) == (0, True), accepted.stdout


def test_check_jsonschema_accepts_every_upstream_file_with_our_schema(upstream):
    pytest.importorskip("check_jsonschema")
    files = [path for tree in TREES for path in (upstream / tree).rglob("*_binary.json")]
    assert len(files) > 1000
    schema = REPOSITORY / "schemas/binary.schema.json"
    subprocess.run([sys.executable, "-m", "check_jsonschema", "--schemafile", schema, *files], check=True)

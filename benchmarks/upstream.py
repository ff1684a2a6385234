"""Upstream trees and packages, which the caller supplies."""

from __future__ import annotations

import json
import random
import shlex
import shutil
import sys
import zipfile
from pathlib import Path

from benchmarks.small import SCHEMA_CHECK
from benchmarks.timing import OPKIT, Bench, Sample, versus

TREES = ("ops-math", "ops-nn", "ops-cv", "DrivingSDK", "vllm-ascend")


def trees(bench: Bench, upstream: Path) -> None:
    bench.section("Upstream trees, empty cache")
    for name in TREES:
        for case, sample in _tree_commands(bench, upstream / name, runs=3).items():
            bench.row(f"{name}: `{case}`", sample)
    roots = [upstream / name for name in TREES[:3]]
    files = [path for root in roots for path in sorted(root.glob("**/op_host/config/*/*_binary.json"))]
    own, peer = bench.time([OPKIT, "validate", *roots], [*SCHEMA_CHECK, *files], runs=3, statuses=(0, 1))
    bench.row(
        f"`validate` of the three ops trees, {len(files):,} files", own, versus("check-jsonschema", peer, own)
    )
    typical = sorted(files, key=lambda path: path.stat().st_size)[len(files) // 2]
    own, peer = bench.time([OPKIT, "validate", typical], [*SCHEMA_CHECK, typical], runs=15, statuses=(0, 1))
    bench.row("`validate` of the file of median size", own, versus("check-jsonschema", peer, own))


def ops_info(bench: Bench, upstream: Path, peer: str) -> None:
    bench.section("Ops-info")
    files = random.Random(0).sample(sorted((upstream / "ops-nn").glob("*/*/op_host/*_def.cpp")), 50)
    (own,) = bench.time([OPKIT, "show", "--format", "json", *files], runs=15)
    note = versus("compiling, then `op_build`", bench.once([*shlex.split(peer), *files]), own) if peer else ""
    bench.row("`show` of 50 random ops-nn definitions", own, note)


def scaling(bench: Bench, upstream: Path) -> None:
    bench.section("Ten times ops-nn")
    samples = []
    for times in (1, 10):
        tree = bench.folder / f"times{times}"
        bench.once([sys.executable, "-m", "benchmarks.large_tree", upstream / "ops-nn", tree, str(times)])
        samples.append(_tree_commands(bench, tree, runs=3 if times == 1 else 1))
    for (case, small), large in zip(samples[0].items(), samples[1].values(), strict=True):
        time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
        bench.row(
            f"`{case}`", large, f"{time:.1f} times the time and {memory:.1f} times the memory of ops-nn"
        )


def incremental(bench: Bench, project: Path) -> None:
    bench.fresh("cache")
    copy = shutil.copytree(project, bench.folder / "incremental", ignore=shutil.ignore_patterns("dist"))
    entries = [path for path in sorted(copy.glob("*/*/op_kernel/*.cpp")) if path.stem == path.parts[-3]]
    bench.section(f"`package --toolchain cpu` of {len(entries)} upstream operators")
    command = [OPKIT, "package", "--toolchain", "cpu"]

    def actions_run(result: Path) -> list[str]:
        return [item["action"] for item in json.loads(result.read_bytes())[0]["ran"]]

    def build() -> tuple[Sample, list[str]]:
        result = bench.folder / "result.json"
        sample = bench.once(["sh", "-c", '"$@" --format json > "$0"', result, *command], copy)
        return sample, actions_run(result)

    cold, ran = build()
    bench.row("Empty cache", cold, f"{len(ran)} actions ran")
    warm, ran = sorted(build() for _ in range(3))[1]
    bench.row(
        "Nothing changed", warm, f"{len(ran)} actions ran; 1/{cold.seconds / warm.seconds:.0f} of the time"
    )
    entry = entries[0]
    entry.write_bytes(entry.read_bytes() + b"\nint edited;\n")
    edited, ran = build()
    compiled = [action for action in ran if action.startswith("compile")]
    others = [action for action in compiled if entry.name not in action]
    bench.row(
        "One kernel edited", edited, f"{len(compiled)} compiles, {len(others)} of them for other operators"
    )


def archive(bench: Bench, wheel: Path, makeself: Path | None) -> None:
    bench.section("The mx_driving package")
    bench.measure("`inspect` of the wheel", "inspect", wheel, runs=3)
    folder = bench.fresh("wheel")
    with zipfile.ZipFile(wheel) as file:
        file.extractall(folder, [name for name in file.namelist() if "/vendors/customize/" in name])
    (vendor,) = folder.glob("*/packages/vendors/customize")
    (seconds, size), megabytes = bench.probe("archive", vendor, bench.fresh("archives"))
    own, note = Sample(seconds, megabytes), ""
    if makeself:
        (vendor / "help.info").touch()
        flags = "--help-header ./help.info --tar-format posix --gzip --complevel 4 --nomd5 --sha256 ./"
        result = bench.folder / "makeself.run"
        command = [
            "bash",
            makeself / "makeself.sh",
            "--header",
            makeself / "makeself-header.sh",
            *flags.split(),
        ]
        (peer,) = bench.time([*command, result, "label", "true"], cwd=vendor)
        note = (
            f"{versus('makeself', peer, own)}; opkit's file is {size / result.stat().st_size:.0%} of its size"
        )
    bench.row("Archiving the vendor tree, without start-up", own, note)


def _tree_commands(bench: Bench, tree: Path, runs: int) -> dict[str, Sample]:
    cases = {
        "show": (["show", "--format", "json"], (0,)),
        "list": (["list"], (0,)),
        "validate": (["validate"], (0, 1)),
        "package": (["package", "--toolchain", "source", "--output", str(bench.folder / "dist")], (0,)),
    }
    return {
        case: bench.time(
            [OPKIT, *arguments], cwd=tree, before=lambda: bench.fresh("cache"), runs=runs, statuses=statuses
        )[0]
        for case, (arguments, statuses) in cases.items()
    }

"""python -m benchmarks [options]: prints the tables of docs/performance.md."""

from __future__ import annotations

import argparse
import os
import platform
import tempfile
from importlib.util import find_spec
from pathlib import Path

from benchmarks import pytorch, small, upstream
from benchmarks.timing import Bench


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).resolve(strict=True)

    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time opkit beside its peers.")
    parser.add_argument("sections", nargs="*", help="default: all for which the inputs are given")
    parser.add_argument("--upstream", type=path, help="a folder with the trees of docs/performance.md")
    parser.add_argument(
        "--ops-info-peer", default="", help="a command that makes ops-info from definition files"
    )
    parser.add_argument(
        "--cpu-project", type=path, help="a project of 100 or more operators that build for the CPU"
    )
    parser.add_argument("--wheel", type=path, help="the mx_driving wheel")
    parser.add_argument("--makeself", type=path, help="the folder of CANN's makeself.sh")
    parser.add_argument(
        "--torch-peer", type=path, help="a library with the operators peer::narrow and peer::wide"
    )
    parser.add_argument("--runs", type=int, default=5)
    given = parser.parse_args()
    if given.upstream:
        os.environ["OPKIT_CHECKOUTS"] = str(given.upstream)

    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), given.runs)
        sections = {
            "commands": (True, lambda: small.commands(bench)),
            "ops-info": (
                given.upstream,
                lambda: upstream.ops_info(bench, given.upstream, given.ops_info_peer),
            ),
            "trees": (given.upstream, lambda: upstream.trees(bench, given.upstream)),
            "scaling": (given.upstream, lambda: upstream.scaling(bench, given.upstream)),
            "cpu": (True, lambda: small.cpu(bench)),
            "checking": (True, lambda: small.checking(bench)),
            "torch": (find_spec("torch"), lambda: pytorch.calls(bench, given.torch_peer)),
            "overhead": (True, lambda: small.overhead(bench)),
            "archive": (given.wheel, lambda: upstream.archive(bench, given.wheel, given.makeself)),
            "incremental": (given.cpu_project, lambda: upstream.incremental(bench, given.cpu_project)),
        }
        possible = [name for name, (has_inputs, _) in sections.items() if has_inputs]
        if not set(given.sections) <= set(possible):
            parser.error(f"with these options the sections are {', '.join(possible)}")
        print(f"Python {platform.python_version()}, {os.cpu_count()} {platform.machine()} cores")
        for name in given.sections or possible:
            sections[name][1]()


main()

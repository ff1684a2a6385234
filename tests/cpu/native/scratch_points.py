"""opkit's answers at the points of scratch_points.cpp."""

import hashlib
from collections import defaultdict
from pathlib import Path

from opkit.actions.runner import build
from opkit.call.settings import Settings
from opkit.cpu.compile import headers, protocol
from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.run.arena import Arena
from opkit.cpu.run.library import Library
from opkit.cpu.run.worker import run_worker
from opkit.model.units import UNITS

SOURCE = Path(__file__).with_suffix(".cpp")
CHECKED_UNITS = ("ascend910b", "ascend950", "ascend310p", "ascend310b", "ascend910", "kirinx90", "kirin9030")
PRINT_WHEN_LOADED = b"""
#include "points.cpp"
static const int status = [] {
    FILE* out = fopen(getenv("POINTS"), "w");
    print_points(out, *platform_ascendc::PlatformAscendCManager::GetInstance());
    return fclose(out);
}();
"""


def own_answers(unit, folder, monkeypatch):
    compiler = Compiler()
    inputs = {
        "points.cpp": SOURCE,
        "load.cpp": PRINT_WHEN_LOADED,
        **headers.stand_ins([SOURCE.read_text()], headers.HOST),
    }
    library = compiler.link(
        "points", [compiler.compile("points", compiler.host, ["-I.", "load.cpp"], inputs)]
    )
    worker = compiler.worker("host")
    results = build([library, worker])
    loaded = Library(results[library].path(), results[worker].path(), compiler, {})
    monkeypatch.setenv("POINTS", str(folder / unit))
    request = protocol.host_request(UNITS[unit], str(loaded.path), "describe", "None")
    assert run_worker(loaded, request, Arena(), Settings()).findings == []
    return (folder / unit).read_text().splitlines()


def digests(lines):
    """One for each function."""
    hashes = defaultdict(hashlib.sha256)
    for line in lines:
        hashes[line.partition(" ")[0]].update(line.encode())
    return {name: value.hexdigest()[:8] for name, value in hashes.items()}

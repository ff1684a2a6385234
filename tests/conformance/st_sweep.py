"""Builds the operators of kernel-classes.tsv for one unit, and runs rows of their system tests.

    python -m tests.conformance.st_sweep --upstream DIR --table TSV --results FILE [PATTERN]

Results are appended to FILE, one JSON object per line, and a later one replaces an earlier one.
"""

import argparse
import contextlib
import csv
import io
import json
import re
import warnings
from collections import Counter
from pathlib import Path

import opkit
from opkit.call.observing import observers
from opkit.model.errors import OpkitError
from opkit.testing.golden import script_of
from opkit.testing.st_cases import row_cases
from tests.conformance.cpu_sweep import best_row

ROWS = 3
ELEMENTS = range(2_000, 2_000_000)
"""Rows of these sizes go first: smaller ones show little, and larger ones take long."""


def spread(items, count):
    items = list(items)
    return items if len(items) <= count else [items[index * len(items) // count] for index in range(count)]


def build(operator, most_keys):
    """The host library, and the kernel of one dtype row. Counts its keys, and those built."""
    program = operator.backend.program
    program.host()
    signature, kernels = program.operator.signature, program.operator.kernels
    wanted = [port.dtypes[best_row(signature, "float32")] for port in signature.ports]
    variant = next((item for item in kernels if [t and t.dtype for t in item.tensors] == wanted), kernels[0])
    keys = sorted(program.tiling_keys(variant)) or [0]
    for key in spread(keys, most_keys):
        program.kernel(variant, key)
    return len(keys), min(len(keys), most_keys)


def distance(case):
    with contextlib.suppress(OpkitError, TypeError):
        return 0 if case.elements in ELEMENTS else 1 if case.elements < ELEMENTS.start else case.elements
    return float("inf")


def run_rows(operator, folder, unit):
    cases = sorted(row_cases(operator, folder, unit), key=distance) if script_of(folder).is_file() else []
    usual = [case for case in cases if distance(case) == 0]
    outcomes = {}
    for case in spread(usual if len(usual) >= ROWS else cases[:ROWS], ROWS):
        try:
            case.check()
            outcomes[str(case)] = ""
        except Exception as error:
            outcomes[str(case)] = f"{type(error).__name__}: {error}"[:1500]
    return outcomes


def try_operator(row, upstream, most_keys):
    """`status` is `unbuilt`, `built` if it has no rows, `differs` or `match`."""
    folder = upstream / row["repo"] / row["folder"]
    try:
        operator = opkit.load(folder, op=row["op_type"], compute_unit=row["unit"], timeout=60)
        keys, built = build(operator, most_keys)
        rows = run_rows(operator, folder, row["unit"])
    except OpkitError as error:
        return {"status": "unbuilt", "problem": str(error)[-3000:]}
    status = "built" if not rows else "differs" if any(rows.values()) else "match"
    return {"status": status, "keys": keys, "built_keys": built, "rows": rows}


def observed(row, upstream, most_keys):
    calls = []
    observers.append(calls.append)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        result = try_operator(row, upstream, most_keys)
    observers.pop()
    for call in calls:
        call.is_judged = True
    found = {
        (item.rule, item.location): item
        for call in calls
        for item in call.findings
        if item.severity.value != "note"
    }
    return {
        **result,
        "ran": any(call.row for call in calls),
        "findings": [[item.rule, str(item)] for item in found.values()],
    }


def counts(results):
    total = Counter(result["status"] for result in results)
    total["builds"] = len(results) - total["unbuilt"]
    total["builds, all keys tried"] = sum(
        result.get("keys", 0) == result.get("built_keys") for result in results
    )
    total["match on three rows"] = sum(
        item["status"] == "match" and len(item["rows"]) == ROWS for item in results
    )
    total["ran"] = sum(result["ran"] for result in results)
    for result in results:
        total.update({rule for rule, _ in result["findings"]})
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for option in ("--upstream", "--table", "--results"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--unit", default="ascend950")
    parser.add_argument(
        "--keys", type=int, default=1000, help="the most tiling keys to build of one operator"
    )
    parser.add_argument("--redo", default="new", help="`all`, or a comma list of `new` and earlier statuses")
    parser.add_argument("--share", default="0/1", help="I/N: every Nth operator, from the Ith")
    parser.add_argument("pattern", nargs="?", default="", help="only the operators whose path it matches")
    options = parser.parse_args()
    first, step = map(int, options.share.split("/"))
    with options.table.open(encoding="utf-8") as stream:
        table = [row for row in csv.DictReader(stream, delimiter="\t") if row["unit"] == options.unit]
    with options.results.open("a+", encoding="utf-8", buffering=1) as stream:
        stream.seek(0)
        results = {result["name"]: result for result in map(json.loads, stream)}
        for row in table[first::step]:
            name = f"{row['repo']}/{row['folder']}:{row['op_type']}"
            status = results.get(name, {}).get("status", "new")
            if re.search(options.pattern, name) and {"all", status} & set(options.redo.split(",")):
                results[name] = {"name": name, **observed(row, options.upstream, options.keys)}
                print(json.dumps(results[name]), file=stream)
                print(results[name]["status"], name, flush=True)
    print(dict(counts(list(results.values()))))


if __name__ == "__main__":
    main()

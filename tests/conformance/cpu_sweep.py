"""Builds the operators of cpu-candidates.tsv for the CPU, and compares those with a reference with NumPy.

    python -m tests.conformance.cpu_sweep --upstream DIR --table TSV --results FILE [PATTERN]

Results are appended to FILE, one JSON object per line, and a later one replaces an earlier one.
"""

import argparse
import contextlib
import csv
import io
import json
import math
import re
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import opkit
from opkit.call.observing import observers
from opkit.model.errors import OpkitError
from opkit.testing import Values
from opkit.testing.case import Case
from opkit.testing.references import evaluate
from tests.conformance.cpu_references import EVEN, SPECS, Spec, per_row

# Kernels approximate functions such as erf with short polynomials.
TOLERANCES = {"float32": 2e-3, "float16": 1e-2, "bfloat16": 2e-2}
LARGE = 2**21
# Their work grows with the square of the input, so they get no large one.
QUADRATIC = re.compile(r"(?i)iou|overlap|dist|knn|furthest|segsum|cholesky")


def read_table(path):
    with path.open(encoding="utf-8") as stream:
        rows = csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {f"{row['repo']}/{row['op_dir']}": row for row in rows}


def parse_values(text):
    """The table's `[-4,4]`, `{0,1}`, `0..7` and `scalar`."""
    if text == "scalar":
        return Values(0.5, 2, shape=(1,))
    numbers = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]
    if text.startswith("{"):
        return Values(choices=numbers)
    return Values(*numbers, shape=per_row if "(last dim,)" in text else None)


def spec_of(name, row, signature):
    spec = SPECS.get(name) or Spec(**{"shapes": EVEN} if "even" in row["input_ranges"] else {})
    inputs = dict(item.split(" ", 1) for item in row["input_ranges"].split("; ") if item)
    types = {
        attribute.name: {"int": int, "float": float}.get(attribute.type, str)
        for attribute in signature.attributes
    }
    overrides = (item.split("=") for item in row["attr_overrides"].split())
    return replace(
        spec,
        reference=spec.reference or row["numpy_reference"],
        inputs={**{port: parse_values(text) for port, text in inputs.items()}, **spec.inputs},
        attrs={**{key: types[key](value) for key, value in overrides}, **spec.attrs},
    )


def best_row(signature, dtype):
    """The first row with the most tensors of this dtype."""
    rows = range(signature.row_count)
    return max(rows, key=lambda row: [port.dtypes[row] == dtype for port in signature.ports].count(True))


def build(operator, row):
    """The host library, and the kernel of one dtype row for its first tiling key."""
    program = operator.backend.program
    program.host()
    wanted = [port.dtypes[row] for port in program.operator.signature.ports]
    kernels = program.operator.kernels
    variant = next((item for item in kernels if [t and t.dtype for t in item.tensors] == wanted), kernels[0])
    program.kernel(variant, min(program.tiling_keys(variant), default=0))


def shapes_of(expected):
    return [np.shape(item) for item in expected] if isinstance(expected, list) else np.shape(expected)


def compare(operator, spec, row, give_shapes=False):
    signature = operator.signature
    for shape in spec.shapes:
        case = Case(operator, signature, row, shape, spec.attrs, spec.absent, spec.inputs, 0)
        try:
            expected = evaluate(spec.reference, signature, case.inputs, case.attrs)
            out = [*map(shapes_of, expected)] if len(signature.outputs) > 1 else shapes_of(expected)
            result = case.run(out=out) if give_shapes else case.run()
            case.compare(result, expected, TOLERANCES.get(signature.outputs[0].dtypes[row]))
        except (OpkitError, AssertionError, TypeError, ValueError, IndexError) as error:
            return f"{case}: {error}"
    return ""


def exercise(operator, spec, row):
    """Calls it for the checks alone. The last shape is large, so that each core reuses its buffers."""
    first, shapes = spec.shapes[0], spec.shapes[:2]
    if isinstance(first, tuple) and not QUADRATIC.search(operator.signature.op_type):
        shapes += ((first[0] * (LARGE // math.prod(first)) + 1, *first[1:]),)
    for shape in shapes:
        with contextlib.suppress(OpkitError, MemoryError, TypeError, ValueError, IndexError):
            Case(operator, operator.signature, row, shape, spec.attrs, spec.absent, spec.inputs, 0).run()


def try_operator(name, row, upstream):
    """`status` is `unbuilt`, `built`, `differs`, `match`, or `match-given-shapes` when it needs `out=`."""
    folder, _, op_type = name.partition(":")
    try:
        operator = opkit.load(upstream / folder, op=op_type)
        spec = spec_of(name, row, operator.signature)
        first = best_row(operator.signature, spec.dtype)
        problem = spec.reference and compare(operator, spec, first)
        if problem or not spec.reference:
            build(operator, first)
    except OpkitError as error:
        return {"status": "unbuilt", "problem": str(error)}
    exercise(operator, spec, first)
    if not spec.reference:
        return {"status": "built"}
    if problem and (remaining := compare(operator, spec, first, give_shapes=True)):
        return {"status": "differs", "problem": remaining}
    result = {
        "status": "match-given-shapes" if problem else "match",
        "problem": problem,
        "covers": spec.covers,
    }
    narrow = best_row(operator.signature, "bfloat16")
    if narrow != first and "/experimental/" not in name:
        result["bfloat16"] = compare(operator, spec, narrow, bool(problem)) or "match"
    return result


def sweep(table, upstream):
    for name, row in table.items():
        calls = []
        observers.append(calls.append)
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            result = try_operator(name, row, upstream)
        observers.pop()
        for call in calls:
            call.is_judged = True
        found = {
            (item.rule, item.location, item.related[:1]): item for call in calls for item in call.findings
        }
        findings = [
            {"rule": item.rule, "severity": item.severity.value, "text": str(item)} for item in found.values()
        ]
        yield {"name": name, **result, "ran": any(call.row for call in calls), "findings": findings}


def counts(results):
    total = Counter(result["status"] for result in results)
    matches = [result for result in results if result["status"] == "match"]
    total["builds"] = len(results) - total["unbuilt"]
    total["match outside experimental"] = sum("/experimental/" not in result["name"] for result in matches)
    total["match in bfloat16"] = sum(result.get("bfloat16") == "match" for result in matches)
    total["ran"] = sum(result["ran"] for result in results)
    for result in results:
        total.update({f"{item['severity']} {item['rule']}" for item in result["findings"]})
    total.update(result["covers"] for result in matches if result["covers"])
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for option in ("--upstream", "--table", "--results"):
        parser.add_argument(option, type=Path, required=True)
    parser.add_argument("--redo", default="new", help="`all`, or a comma list of `new` and earlier statuses")
    parser.add_argument("pattern", nargs="?", default="", help="only the operators whose path it matches")
    options = parser.parse_args()
    with options.results.open("a+", encoding="utf-8", buffering=1) as stream:
        stream.seek(0)
        results = {result["name"]: result for result in map(json.loads, stream)}
        redo = options.redo.split(",")
        table = {
            name: row
            for name, row in read_table(options.table).items()
            if re.search(options.pattern, name)
            and (redo == ["all"] or results.get(name, {}).get("status", "new") in redo)
        }
        for result in sweep(table, options.upstream):
            results[result["name"]] = result
            print(json.dumps(result), file=stream)
            print(result["status"], result["name"], flush=True)
    print(dict(counts(list(results.values()))))


if __name__ == "__main__":
    main()

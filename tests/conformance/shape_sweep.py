"""Compares the shapes that opkit derives for symbolic sizes with those of the compiled InferShape.

    python -m tests.conformance.shape_sweep --results FILE [--match PATTERN] TREE...

Valid inputs are found by random search against the compiled function. Each is then given as torch's symbols,
and the expressions that come back are evaluated there and at other sizes that their guards allow.
"""

import argparse
import contextlib
import io
import json
import random
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch._dynamo.source import ConstantSource
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv

from opkit.call.binding import Call, numpy_dtype
from opkit.call.findings import CallError, OperatorError
from opkit.call.settings import Settings
from opkit.cpu.compile.compiler import Compiler
from opkit.cpu.compile.host import build_host, host_compilation
from opkit.cpu.compile.host_source import compile_source
from opkit.cpu.compile.purpose import SIMULATION
from opkit.cpu.compile.steps import run_steps, source_texts
from opkit.cpu.inference.asking import TensorFacts, ask
from opkit.cpu.inference.building import derive
from opkit.cpu.inference.refusals import NotDerivedError
from opkit.cpu.inference.subject import Subject
from opkit.cpu.run.arena import Arena, phantom
from opkit.cpu.run.host import HostRun
from opkit.cpu.run.library import Library
from opkit.model.errors import OpkitError
from opkit.model.project import SCRIPTS
from opkit.model.units import UNITS
from opkit.plan.single import plan_operator
from opkit.plan.survey import serves
from opkit.read.project import Project
from opkit.torch.symbols import TORCH_ALGEBRA

UNIT = "ascend910b"
TRIES, RESTART, WANTED = 1500, 50, 6
SIZES = (1, 2, 3, 4, 5, 7, 8, 12, 16, 32, 64, 128)
SETTINGS = Settings(timeout=1)


def numbers(generator, count=None):
    count = generator.choice((1, 1, 2, 2, 3, 4, 5)) if count is None else count
    choices = generator.choice(((0, 1), (1,), (1, 2, 3), (2, 4, 8), (-1, 0, 1, 2)))
    return [generator.choice(choices) for _ in range(count)]


def random_value(item, generator, shapes, words):
    """For an input, a list of shapes or the numbers. `shapes` are those that others have."""
    if hasattr(item, "type"):
        if item.fallback is not None and generator.random() < 0.5:
            return item.fallback
        return {
            "int": generator.choice((-1, 0, 1, 1, 2, 2, 3, 4, 8, 16, 64)),
            "bool": generator.random() < 0.5,
            "float": generator.choice((0.0, 0.5, 1.0, 2.0)),
            "str": generator.choice(words),
            "listInt": numbers(generator),
            "listBool": [generator.random() < 0.5 for _ in numbers(generator)],
            "listFloat": [float(number) for number in numbers(generator)],
            "listListInt": [numbers(generator, 2) for _ in numbers(generator)],
        }[item.type]
    if item.param_type == "optional" and generator.random() < 0.3:
        return None
    if item.is_on_host:
        return numbers(generator, 1 if item.scalar == "scalar" else None)
    pool = [size for shape in shapes for size in shape] + generator.sample(SIZES, 2)
    shape = list(generator.choice(shapes))
    how = generator.random()
    if how < 0.3:
        shape = [generator.choice(pool) for _ in range(generator.randint(1, 5))]
    elif how < 0.5:
        shape[generator.randrange(len(shape))] = generator.choice(pool)
    elif how < 0.7:
        cut = generator.randint(1, len(shape))
        shape = generator.choice((shape[:cut], shape[-cut:]))
    return [tuple(shape)] * (2 if item.param_type == "dynamic" else 1)


class Trial:
    def __init__(self, compiler, plan, derived):
        self.derived, self.signature = derived, derived.subject.signature
        self.parameters = (*self.signature.inputs, *self.signature.attributes)
        self.is_tensor = [not hasattr(item, "type") and not item.is_on_host for item in self.parameters]
        self.without_shapes = None
        """Inputs that the function accepts, and for which it gives an output no shape."""
        self.library = run_steps(compiled(compiler, plan, derived))
        texts = b" ".join(derived.extracted.sources.values()).decode(errors="replace")
        self.words = sorted(set(re.findall(r'"(\w{1,16})"', texts))) or [""]

    def expected(self, values):
        """The shapes, or else the line up to which the function got."""
        arena, inputs = Arena(), []
        for port, value in zip(self.signature.inputs, values, strict=False):
            if port.is_on_host:
                inputs.append(() if value is None else (np.array(value).astype(numpy_dtype(port.dtypes[0])),))
            else:
                inputs.append(tuple(phantom(shape, np.dtype("u8")) for shape in value or ()))
        call = Call(
            self.signature, inputs, values[len(inputs) :], (None,) * len(self.signature.outputs), (0,)
        )
        places = [[arena.add(array, read_only=True) for array in arrays] for arrays in inputs]
        try:
            return HostRun(self.library, UNITS[UNIT], call, arena, places, SETTINGS).infer_shapes(0)
        except OperatorError as error:
            self.last_failure = error.message
            if any(item.rule == "infer-shape" for item in error.findings):
                self.without_shapes = values
            return next((item.line for item in error.findings if item.rule == "host-log"), 0)

    def valid_inputs(self, generator):
        best, reached = None, -1
        for attempt in range(TRIES):
            if best is None or attempt % RESTART == 0 or (not reached and attempt % 2):
                shapes = [tuple(generator.choices(SIZES[1:], k=generator.randint(1, 5)))]
                values = [random_value(item, generator, shapes, self.words) for item in self.parameters]
                if generator.random() < 0.5:
                    values = self.with_shapes(values, lambda _, same=shapes[0]: same)
                reached = -1
            else:
                values = list(best)
                shapes = [
                    shape
                    for value, kept in zip(values, self.is_tensor, strict=True)
                    if kept
                    for shape in value or ()
                ]
                for place in generator.choices(range(len(values)), k=generator.choice((1, 1, 2, 3))):
                    values[place] = random_value(
                        self.parameters[place], generator, shapes or [(2, 3)], self.words
                    )
            result = self.expected(values)
            if not isinstance(result, int):
                best, reached = values, 10**9
                yield values, result
            elif result >= reached:
                best, reached = values, result

    def with_shapes(self, values, change):
        return [
            [change(shape) for shape in value] if is_tensor and value else value
            for value, is_tensor in zip(values, self.is_tensor, strict=True)
        ]

    def check(self, values, expected):
        """What is wrong, and at how many other sizes the same expressions were compared."""
        environment, hints = ShapeEnv(), {}

        def symbol(size):
            source = ConstantSource(f"size{len(hints)}")
            expression = environment.create_symbol(size, source, DimDynamic.DYNAMIC)
            hints.update({expression: size} if expression.is_Symbol else {})
            return environment.create_symintnode(expression, hint=size, source=source)

        given = self.with_shapes(values, lambda shape: tuple(map(symbol, shape)))
        for place, port in enumerate(self.signature.inputs):
            if self.is_tensor[place]:
                given[place] = [TensorFacts(port.dtypes[0], shape) for shape in given[place] or ()]
        try:
            outputs = ask(self.derived, [*given, *[None] * len(expected)], SETTINGS, TORCH_ALGEBRA)
        except CallError as error:
            return f"{values}: {error}", 0

        def at(point):
            def number(size):
                return size if isinstance(size, int) else int(size.node.expr.xreplace(point))

            return tuple(tuple(tuple(map(number, item.shape)) for item in tensors) for tensors in outputs)

        if at(hints) != expected:
            return f"{values}: {at(hints)}, and compiled {expected}", 0
        others = 0
        for old in sorted(set(hints.values()))[-3:]:
            point = {name: 3 * size + 128 if size == old else size for name, size in hints.items()}
            if all(guard.expr.xreplace(point) for guard in environment.guards):
                moved = self.with_shapes(
                    values, lambda shape, old=old: tuple(3 * n + 128 if n == old else n for n in shape)
                )
                if at(point) != (there := self.expected(moved)):
                    return f"{values} moved to {moved}: {at(point)}, and compiled {there}", others
                others += 1
        return "", others


def compiled(compiler, plan, derived):
    """The unchanged sources. Tiling is left out where it is in other files, as some needs the cube."""
    operator = plan.operators[0]
    names = list(derived.extracted.sources)
    if any(name in operator.sources.tiling for name in names):
        library = (yield from build_host(compiler, plan, operator)).library
    else:
        objects = [compile_source(compiler, name, host_compilation(plan, operator, name)) for name in names]
        library = compiler.link(f"the plain inference of {operator.op_type}", objects)
    results = yield [library, compiler.worker("host")]
    return Library(results[library].path(), results[compiler.worker("host")].path(), compiler, plan.paths)


def registers_infer_shape(plan):
    operator = plan.operators[0]
    own = operator.sources
    texts = source_texts(plan, (*own.inference, *own.definitions, *own.tiling, *own.graph)).values()
    shared = source_texts(plan, (*operator.support.inference, *operator.support.graph)).values()
    texts = [*texts, *(text for text in shared if "SetInferShape" not in text)]
    pattern = (
        rf"(?m)^[^/\n]*(SetInferShape\s*\(|IMPL_OP\w*\(\s*{operator.op_type}\s*\)[^;]*\.\s*InferShape\s*\()"
    )
    return any(re.search(pattern, text) for text in texts)


def try_operator(compiler, plan):
    operator = plan.operators[0]
    # One row, so that dtypes play no part, and no output in place, so that every shape is asked for.
    inputs, outputs = (
        tuple(
            replace(
                port,
                name=port.name + suffix,
                dtypes=port.dtypes[:1],
                formats=port.formats[:1],
                shape_follows="",
            )
            for port in ports
        )
        for ports, suffix in ((operator.signature.inputs, ""), (operator.signature.outputs, "_out"))
    )
    subject = Subject(
        operator.name, replace(operator.signature, inputs=inputs, outputs=outputs), operator.torch, (UNIT,)
    )
    compared, others, refusal = 0, 0, ""
    try:
        trial = Trial(compiler, plan, run_steps(derive(compiler, plan, operator, subject)))
        for values, expected in trial.valid_inputs(random.Random(operator.op_type)):
            problem, moved = trial.check(values, expected)
            if problem:
                return {"status": "wrong", "problem": problem}
            compared, others = compared + 1, others + moved
            if compared == WANTED:
                break
        if not compared and trial.without_shapes:
            problem, _ = trial.check(trial.without_shapes, [None] * len(outputs))
            return {"status": "wrong", "problem": problem}
    except NotDerivedError as error:
        refusal = error.message
    except OpkitError as error:
        return {"status": "unbuilt", "problem": str(error)[:2000]}
    status = "refused" if refusal else "equal" if compared else "no valid input"
    return {
        "status": status,
        "problem": refusal or ("" if compared else trial.last_failure),
        "compared": compared,
        "other sizes": others,
    }


def sweep(tree, is_wanted):
    project, compiler = Project(tree, unit=UNIT), Compiler()
    for folder in project.folders_under(tree):
        for operator in project.read(folder).core_operators:
            name = f"{folder.path.relative_to(tree.parent)}:{operator.op_type}"
            if folder.area == SCRIPTS or not is_wanted(name) or not serves(project, operator, UNIT):
                continue
            try:
                plan = plan_operator(project, operator, UNIT, SIMULATION)
            except OpkitError as error:
                if "not declared for" not in error.message:
                    print(f"{name} has no plan: {error.message}", file=sys.stderr)
                continue
            if registers_infer_shape(plan):
                with contextlib.redirect_stdout(io.StringIO()):
                    result = try_operator(compiler, plan)
                yield {"name": name, **result}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--results", type=Path, required=True, help="a later line replaces an earlier one")
    parser.add_argument("--match", default="", help="only the operators whose path it matches")
    parser.add_argument("--redo", default="new", help="`all`, or a comma list of `new` and earlier statuses")
    parser.add_argument("trees", nargs="+", type=Path)
    options = parser.parse_args()
    with options.results.open("a+", encoding="utf-8", buffering=1) as stream:
        stream.seek(0)
        results = {result["name"]: result for result in map(json.loads, stream)}

        def is_wanted(name):
            status = results.get(name, {}).get("status", "new")
            return re.search(options.match, name) and {"all", status} & set(options.redo.split(","))

        for tree in options.trees:
            for result in sweep(tree.absolute(), is_wanted):
                results[result["name"]] = result
                print(json.dumps(result), file=stream)
    print(dict(Counter(result["status"] for result in results.values())))


if __name__ == "__main__":
    main()

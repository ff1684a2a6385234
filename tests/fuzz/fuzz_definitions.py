"""Fuzzes the reading of definitions. Anything but a ReadError is a failure.

pip install atheris && python -m tests.fuzz.fuzz_definitions CORPUS_FOLDER -max_total_time=300 -timeout=60
"""

import contextlib
import random
import re
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["opkit"]):
    from opkit.model.aclnn import aclnn_functions
    from opkit.model.errors import ReadError
    from opkit.model.ops_info import ops_info
    from opkit.read.cpp import machine
    from tests.read.definitions.sources import PORTS, UNIT, read, source
    from tests.read.definitions.test_files import TILING, extension
    from tests.read.definitions.test_refusals import MISTAKES, PROGRAMS, UNKNOWN

SEEDS = [
    *PROGRAMS,
    *(source(PORTS + body.replace("^", "") + UNIT) for body in (*MISTAKES, *UNKNOWN)),
    source(before=TILING) + extension(),
]
PIECE = re.compile(rb"\([^()]*\)|\{[^{}]*\}|[\w:]+|\S")
PIECES = sorted({piece for seed in SEEDS for piece in PIECE.findall(seed.encode())})
# Endless loops are the usual result of a mutation, and would take most of the time.
machine.MAX_EVALUATOR_STEPS = 10_000


def mutate(data, max_size, seed):
    """Swaps a word or a bracketed group for one of its kind, since changed bytes seldom still parse."""
    choices = random.Random(seed)
    pieces = list(PIECE.finditer(data))
    if not pieces or choices.random() < 0.15:
        return atheris.Mutate(data, max_size)
    old = choices.choice(pieces)
    pool = choices.choice([PIECES, [piece[0] for piece in pieces]])
    alike = [
        piece for piece in pool if piece[:1] == old[0][:1] or (piece[:1].isalnum() and old[0][:1].isalnum())
    ]
    return (
        data[: old.start()] + choices.choice(choices.choice([alike or pool] * 4 + [pool])) + data[old.end() :]
    )[:max_size]


def main():
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for index, seed in enumerate(SEEDS):
        (corpus / f"seed-{index}").write_text(seed, encoding="utf-8")

    def test_one(data):
        with contextlib.suppress(ReadError):
            for definition in read(Path(folder), data).definitions:
                aclnn_functions(definition.base)
                for signature in definition.units.values():
                    ops_info(signature)

    with tempfile.TemporaryDirectory() as folder:
        atheris.Setup(sys.argv, test_one, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    main()

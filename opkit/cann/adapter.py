"""The adapter: the Python file through which CANN compiles an operator. The toolkit generates it."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from opkit.actions.graph import PYTHON, Action
from opkit.cann.kernel_options import sort_options
from opkit.cann.toolkit import Toolkit
from opkit.model.names import snake_case
from opkit.model.ops_info import ops_info_ini
from opkit.model.targets import TOOLKIT
from opkit.plan.records import KERNEL_ROOT, PlannedOperator

# The generator's own command line crashes from 8.5 on, where its function also takes one more argument.
_GENERATE = b"""\
import inspect, json, sys
with open("request.json", encoding="utf-8") as stream:
    request = json.load(stream)
sys.path.insert(0, sys.argv[1])
from ascendc_impl_build import write_scripts
arguments = [
    "ops-info.ini",
    {"batch": "", "iterate": ""},
    {"impl_dir": "", "out_dir": "dynamic", "auto_gen_dir": "."},
    [request["op_type"]],
    {request["op_type"]: request["options"]},
    "",
]
write_scripts(*arguments[: len(inspect.signature(write_scripts).parameters)])
with open(sys.argv[2], "a", encoding="utf-8") as stream:
    stream.write(request["ending"])
"""

# The adapter's own search prefers <op type>/<opFile>.cpp even to BUILD_KERNEL_SRC.
_FIND_ENTRY = """

def get_kernel_source(*guesses):
    entries = {entries}
    entry = entries.get(get_soc_spec("SHORT_SOC_VERSION").lower(), {first})
    return os.path.join(PYF_PATH, "..", entry)
"""
# For what the generator cannot say: it differs by unit, or depends on where the adapter and CANN are.
_COMPLETE_OPTIONS = """

_compile_op = compile_op


def compile_op(source, function, op_info, options, channel, settings, *rest):
    unit = get_soc_spec("SHORT_SOC_VERSION").lower()
    options = options + ["-I" + os.path.join(PYF_PATH, "..", name) for name in {folders}.get(unit, [])]
    if unit in {unsynchronised}:
        options.append("--cce-auto-sync=off")
    toolkit = os.environ.get("ASCEND_HOME_PATH") or {root}
    settings = json.loads(settings)
    for words in settings["compile_options"].values():
        words[:] = [word.replace({placeholder}, toolkit) for word in words]
    return _compile_op(source, function, op_info, options, channel, json.dumps(settings), *rest)
"""


def adapter(variants: Sequence[PlannedOperator], toolkit: Toolkit) -> Action:
    """One adapter for an operator on all the units that share its `opFile`."""
    operator = variants[0]
    file = f"dynamic/{operator.signature.op_file}.py"
    entries = {variant.unit: variant.kernel_entry for variant in variants}
    asked = {variant.unit: sort_options(variant) for variant in variants}
    unsynchronised = [unit for unit, options in asked.items() if not options.auto_sync]
    auto_sync = len(unsynchronised) < len(asked)
    # The generator has one switch for all units.
    exceptions = unsynchronised if auto_sync else []
    settings = {
        "auto_sync": auto_sync,
        "compile_options": {unit: options.compiler for unit, options in asked.items()},
    }
    ending = ""
    if set(entries.values()) != {
        f"{KERNEL_ROOT}/{snake_case(operator.op_type)}/{operator.signature.op_file}.cpp"
    }:
        ending += _FIND_ENTRY.format(entries=ascii(entries), first=ascii(operator.kernel_entry))
    folders = {variant.unit: list(variant.kernel_include_folders) for variant in variants}
    names_toolkit = any(TOOLKIT in word for options in asked.values() for word in options.compiler)
    if any(folders.values()) or names_toolkit or exceptions:
        ending += _COMPLETE_OPTIONS.format(
            folders=ascii(folders),
            root=ascii(str(toolkit.root)),
            unsynchronised=ascii(exceptions),
            placeholder=ascii(TOOLKIT),
        )
    request = {"op_type": operator.op_type, "options": _pasteable(settings), "ending": ending}
    return Action(
        f"adapter {operator.name} ({', '.join(entries)})",
        [PYTHON, "-B", "generate.py", str(toolkit.require("ascendc_impl_build.py").parent), file],
        {
            "generate.py": _GENERATE,
            "request.json": json.dumps(request).encode(),
            "ops-info.ini": ops_info_ini(operator.signature).encode(),
            "custom_compile_options.ini": b"",
        },
        [file],
        toolkit.tools,
        cost=0.2,
    )


def _pasteable(settings: object) -> str:
    """JSON that the generator both parses and pastes between single quotes."""
    # Python takes one backslash off again, and JSON then reads the character's number.
    return re.sub(r"\\u\w{4}|\\.|'", _escape, json.dumps(settings))


def _escape(match: re.Match[str]) -> str:
    character = json.loads(f'"{match[0]}"')
    return rf"\\u{ord(character):04x}"

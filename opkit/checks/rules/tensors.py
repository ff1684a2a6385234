"""Rules on the tensors of a binary JSON's entries."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import methodcaller

from opkit.checks.registry import ERROR, NOTE, WARNING, Breach, Place
from opkit.checks.subjects import BINARY, SIDES, BinaryFile, Slot, ports_of
from opkit.model.definition import Port
from opkit.model.errors import did_you_mean
from opkit.model.keys import KEYED_TENSOR_FIELDS
from opkit.read.binary_json import show_value

SYNC = "Run `opkit sync`."


def name_list(names: Iterable[str]) -> str:
    return f"({', '.join(names)})"


def defined_at(port: Port | None) -> tuple[tuple[Place, str], ...]:
    return ((port.location, "the definition"),) if port else ()


@BINARY.rule(ERROR)
def tensor_count(file: BinaryFile) -> Iterator[Breach]:
    """An entry has more or fewer inputs or outputs than the definition.

    Tensors are bound by position. The compile fails or, when the total happens to fit, tensors get each
    other's dtypes and the kernel gets a key that no call has. An absent optional tensor keeps its
    place, as `null`.

    Without a definition, entries are compared with each other.
    """
    signature = file.signature
    for index, kernel in enumerate(file.kernels):
        for side, tensors in (
            () if index in file.bound else zip(SIDES, (kernel.inputs, kernel.outputs), strict=False)
        ):
            names = [tensor.name if tensor else "null" for tensor in tensors]
            start = f"the entry has {len(tensors)} {side} {name_list(names)}"
            keys = ("op_list", index, side)
            if signature and len(tensors) != len(ports := ports_of(signature, side)):
                unlisted = next(
                    (port for port in ports if port.name not in names), ports[-1] if ports else None
                )
                expected = f"the definition has {len(ports)} {name_list(port.name for port in ports)}"
                message = f"{start} but {expected}, so tensors shift or the compile fails"
                yield Breach(keys, message, SYNC, defined_at(unlisted))
                break
            if not signature and len(tensors) != len(first := file.kernels[0].entry[side]):
                message = f"{start} but the first has {len(first)}, so one of them cannot be compiled"
                hint = "List every tensor of the definition in every entry."
                yield Breach(keys, message, hint, ((("op_list", 0, side), "the first entry"),))
                break


@BINARY.rule(ERROR)
def tensor_slot(file: BinaryFile) -> Iterator[Breach]:
    """A tensor is written as `null`, a list or an object where the definition needs another of these.

    A dynamic tensor is a list of one object, any other an object. Only an optional one can be `null`.
    The kernel compiler refuses the rest.
    """
    ports = file.signature.ports if file.signature else ()
    for index, kernel in file.bound.items():
        for position, (tensor, port) in enumerate(zip(kernel.tensors, ports, strict=True)):
            if tensor.is_list == (port.param_type == "dynamic") if tensor else port.param_type == "optional":
                continue
            written = "null" if tensor is None else "a list" if tensor.is_list else "not a list"
            inputs = len(kernel.inputs)
            yield Breach(
                (
                    "op_list",
                    index,
                    *(("inputs", position) if position < inputs else ("outputs", position - inputs)),
                ),
                f"the {port.param_type} tensor `{port.name}` is {written}, so the compile fails",
                SYNC,
                defined_at(port),
                cause=written,
            )


@BINARY.rule(WARNING, fix="Writes the definition's `paramType`, when that is `required`.")
def dynamic_not_list(file: BinaryFile) -> Iterator[Breach]:
    """A tensor has `"paramType": "dynamic"` but is not in a list.

    It is compiled as one tensor, and the index describes it as a list.
    """
    for slot, port in file.faulty_slots(
        lambda slot, port: (
            slot.tensor.param_type == "dynamic"
            and not slot.tensor.is_list
            and not (port and port.param_type == "dynamic")
        )
    ):
        required = port and port.param_type == "required"
        yield Breach(
            slot.keys("paramType"),
            f"`{slot.tensor.name}` is marked dynamic but is compiled as one tensor",
            f'Write "{port.param_type}".' if port else "Put it in a list, or correct `paramType`.",
            defined_at(port),
            fix=methodcaller("set", slot.keys("paramType"), "required") if required else None,
        )


@BINARY.rule(WARNING)
def param_type(file: BinaryFile) -> Iterator[Breach]:
    """A tensor's `paramType` is not the definition's.

    The kernel's key follows the file: a mode-0 key leaves out exactly the tensors that the file calls
    optional. A generated aclnn API builds its key from the definition, and then finds no kernel.

    With a hand-written API, an optional tensor is sometimes marked `required` on purpose, so that its
    dtype selects the kernel. Ignore the rule for such a file.
    """
    for slot, port in file.faulty_slots(_has_other_param_type):
        assert port
        written = slot.tensor.param_type
        in_key = "optional" in (written, port.param_type)
        outcome = (
            "its key is not the one that the definition gives" if in_key else "the index describes it wrongly"
        )
        yield Breach(
            slot.keys("paramType"),
            f"`{port.name}` is {port.param_type} in the definition but "
            f"{f'{written} here' if written else 'has no `paramType` here'}, so {outcome}",
            f'Write "paramType": "{port.param_type}".',
            defined_at(port),
            cause=(written, port.param_type),
        )


def _has_other_param_type(slot: Slot, port: Port | None) -> bool:
    if port is None or slot.tensor.param_type == port.param_type:
        return False
    # A misspelt value, and a list in the wrong place, have rules of their own.
    spelt = slot.tensor.param_type in ("", "required", "optional", "dynamic")
    return spelt and slot.tensor.is_list == (port.param_type == "dynamic")


@BINARY.rule(WARNING, fix="Renames `param_type` to `paramType` when its value is the definition's.")
def unknown_tensor_key(file: BinaryFile) -> Iterator[Breach]:
    """A tensor has a field that the key generator does not allow.

    On an output, such a field leaves the kernel without a simplified key. On an input it does no harm,
    but a misspelt field, such as msopgen's `param_type` for `paramType`, has no effect.
    """
    for slot, port in file.faulty_slots(
        lambda slot, _: not KEYED_TENSOR_FIELDS.issuperset(slot.tensor.fields)
    ):
        fields = slot.tensor.fields
        for name in [name for name in fields if name not in KEYED_TENSOR_FIELDS]:
            meant = (
                name == "param_type"
                and "paramType" not in fields
                and port
                and fields[name] == port.param_type
            )
            hint = did_you_mean(name, KEYED_TENSOR_FIELDS - fields.keys())
            yield Breach(
                slot.keys(name),
                f"keys cannot hold the field `{name}`: an output that has it leaves the kernel without a key",
                hint or "Remove it.",
                cause=name if hint else None,
                fix=methodcaller("rename", slot.keys(name), "paramType") if meant else None,
            )


@BINARY.rule(WARNING)
def shape_not_dynamic_rank(file: BinaryFile) -> Iterator[Breach]:
    """A tensor's `shape` is not `[-2]`.

    `[-2]` stands for any shape of any rank. With another shape on an output, the kernel gets no
    simplified key. On an input, the key is the same as with `[-2]`, so the kernel is found for every
    shape all the same.
    """
    for slot, _ in file.faulty_slots(lambda slot, _: slot.tensor.fields["shape"] != [-2]):
        outcome = (
            "the kernel gets no key" if slot.side == "outputs" else "its key will match other shapes too"
        )
        message = (
            f"`{slot.tensor.name}` has the shape {show_value(slot.tensor.fields['shape'])}, and {outcome}"
        )
        yield Breach(slot.keys("shape"), message, "Write [-2].")


@BINARY.rule(NOTE, fix="Writes the definition's name.", default=False)
def tensor_name(file: BinaryFile) -> Iterator[Breach]:
    """A tensor's `name` is not the definition's.

    Tensors are bound by position, so this does no harm while all entries agree. It can show that the
    definition's tensors were put in another order and the file's were not.
    """
    for slot, port in file.faulty_slots(lambda slot, port: port and slot.tensor.name != port.name):
        assert file.signature and port
        # A name that belongs to another port may be right, and its position wrong.
        misplaced = any(other.name == slot.tensor.name for other in ports_of(file.signature, slot.side))
        yield Breach(
            slot.keys("name"),
            f"`{slot.tensor.name}` is bound to the definition's `{port.name}`",
            "Put the tensors in the definition's order." if misplaced else f'Write "{port.name}".',
            defined_at(port),
            cause=port.name,
            fix=None if misplaced else methodcaller("set", slot.keys("name"), port.name),
        )


@BINARY.rule(NOTE, fix="Writes the position.", default=False)
def index(file: BinaryFile) -> Iterator[Breach]:
    """A tensor's `index` is not its position.

    Tensors are bound by position, so this does no harm while all entries agree.
    """
    for slot, _ in file.faulty_slots(lambda slot, _: slot.tensor.fields.get("index") != slot.position):
        written = show_value(slot.tensor.fields.get("index"))
        yield Breach(
            slot.keys("index"),
            f"`{slot.tensor.name}` has the index {written} but is bound by its position, {slot.position}",
            f"Write {slot.position}.",
            fix=methodcaller("set", slot.keys("index"), slot.position),
        )

"""Rules on the attributes of a binary JSON's entries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from operator import methodcaller
from typing import TYPE_CHECKING, NamedTuple

from opkit.checks.attributes import exact_value, fits_type, passed_attributes
from opkit.checks.registry import ERROR, WARNING, Breach
from opkit.checks.rules.tensors import SYNC, name_list
from opkit.checks.subjects import BINARY, BinaryFile
from opkit.model.definition import Attribute
from opkit.read.binary_json import show_value
from opkit.read.json_document import Keys

if TYPE_CHECKING:
    from opkit.checks.editing import JsonDraft


class _Binding(NamedTuple):
    """An item of `attrs`, and the attribute of the definition that gets its value."""

    keys: Keys
    name: str
    value: object
    attribute: Attribute


@BINARY.rule(ERROR)
def attr_count(file: BinaryFile) -> Iterator[Breach]:
    """An entry has more or fewer attributes than the definition.

    The kernel compiler passes the values by position, with the kernel's name after them. With another
    count the name lands on an attribute or a value on the name: the compile fails, or the kernel loses
    its name. Optional attributes must be listed too. A repeated name counts once.

    Without a definition, entries are compared with each other.
    """
    signature = file.signature
    for index, kernel in enumerate(file.kernels):
        names = list(passed_attributes(kernel.attributes))
        keys = ("op_list", index, "attrs")
        if signature and len(names) != len(signature.attributes):
            missing = [attribute for attribute in signature.attributes if attribute.name not in names]
            extra = [name for name in names if all(name != other.name for other in signature.attributes)]
            short = len(names) < len(signature.attributes)
            fault = (
                f"lacks the definition's {_attributes([attribute.name for attribute in missing])}"
                if short
                else f"has the {_attributes(extra)}, which the definition does not"
            )
            message = f"the entry {fault}, so the compile fails or the kernel loses its name"
            defined = (
                (missing[0].location, "defined here") if short else (signature.location, "the definition")
            )
            yield Breach(keys, message, SYNC, (defined,), cause=fault)
        elif not signature and len(names) != len(first := passed_attributes(file.kernels[0].attributes)):
            yield Breach(
                keys,
                f"the entry has the attributes {name_list(names)} but the first has {name_list(first)}, "
                "so one of them cannot be compiled",
                "List every attribute of the definition in every entry.",
                ((("op_list", 0, "attrs"), "the first entry"),),
            )


@BINARY.rule(WARNING, fix="Puts the attributes in the definition's order.")
def attr_order(file: BinaryFile) -> Iterator[Breach]:
    """An entry has the definition's attributes in another order.

    Values are passed by position, so they reach other attributes. That goes unnoticed while they are
    null or of a fitting type, and has broken the build of static kernels. It is an error when a value
    does not fit the attribute that gets it, since the compile then fails.
    """
    for bindings in _bindings(file):
        if _is_reordered(bindings):
            moved = next(binding for binding in bindings if binding.name != binding.attribute.name)
            fails = any(not fits_type(binding.value, binding.attribute.type) for binding in bindings)
            order = [binding.attribute.name for binding in bindings]
            yield Breach(
                (*moved.keys, "name"),
                "attributes are out of order, "
                f"so the value of `{moved.name}` goes to `{moved.attribute.name}`"
                + (" and the compile fails" if fails else ""),
                f"Write them in the order {name_list(order)}.",
                ((moved.attribute.location, "the definition"),),
                severity=ERROR if fails else WARNING,
                fix=partial(_reorder, moved.keys[:-1], order),
            )


@BINARY.rule(WARNING)
def attr_name(file: BinaryFile) -> Iterator[Breach]:
    """An attribute's name is not the one that the definition has at that position.

    Its value goes to the definition's attribute all the same. A toolkit that knows the op type sorts
    attributes by name, and drops this one.
    """
    for bindings in _bindings(file):
        for keys, name, _, attribute in () if _is_reordered(bindings) else bindings:
            if name != attribute.name:
                message = f"the value of `{name}` goes to the definition's `{attribute.name}`"
                yield Breach((*keys, "name"), message, SYNC, ((attribute.location, "the definition"),))


@BINARY.rule(ERROR, fix="Writes the same number in the attribute's type, such as `1.0` for `1`.")
def attr_value_type(file: BinaryFile) -> Iterator[Breach]:
    """An attribute's value does not have the definition's type.

    The compile fails. `1` is not a float, and `"true"` is not a bool. `null`, zero and empty values
    always pass, and the entry's own `dtype` is not looked at.
    """
    for bindings in _bindings(file):
        for keys, name, value, attribute in () if _is_reordered(bindings) else bindings:
            if not fits_type(value, attribute.type):
                exact = exact_value(value, attribute.type)
                mended = fits_type(exact, attribute.type)
                yield Breach(
                    (*keys, "value"),
                    f"`{attribute.name}` has the type {attribute.type} and {show_value(value)} does not, "
                    "so the compile fails",
                    f"Write {show_value(exact)}." if mended else "Write a value of that type, or null.",
                    ((attribute.location, "the definition"),),
                    cause=name,
                    fix=methodcaller("set", (*keys, "value"), exact) if mended else None,
                )


@lru_cache(maxsize=1)
def _bindings(file: BinaryFile) -> list[list[_Binding]]:
    """For each entry with the right number of attributes, unless all its names and values are right."""
    attributes = file.signature.attributes if file.signature else ()
    right = None
    faulty = []
    for index, kernel in enumerate(file.kernels if attributes else ()):
        items = kernel.attributes
        if (text := repr(items)) == right:
            continue
        passed = passed_attributes(items)
        if len(passed) == len(attributes):
            bindings = [
                _Binding(
                    ("op_list", index, "attrs", position),
                    name,
                    (items[position] or {}).get("value"),
                    attribute,
                )
                for (name, position), attribute in zip(passed.items(), attributes, strict=False)
            ]
            if all(name == own.name and fits_type(value, own.type) for _, name, value, own in bindings):
                right = text
            else:
                faulty.append(bindings)
    return faulty


def _is_reordered(bindings: Sequence[_Binding]) -> bool:
    written, defined = [item.name for item in bindings], [item.attribute.name for item in bindings]
    return written != defined and sorted(written) == sorted(defined)


def _attributes(names: Sequence[str]) -> str:
    return f"attribute{'s' if len(names) > 1 else ''} " + ", ".join(f"`{name}`" for name in names)


def _reorder(keys: Keys, order: list[str], draft: JsonDraft) -> None:
    draft.at(keys).sort(key=lambda item: order.index(item["name"]) if item else len(order))

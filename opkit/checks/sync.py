"""Writing or updating an operator's binary JSON from its definition."""

from __future__ import annotations

import os
from copy import deepcopy
from typing import Any

from opkit.checks.alignment import Entry, align_attributes, align_tensors, first_tensor
from opkit.checks.coverage import can_compile, match_rows, serves_format
from opkit.checks.editing import JsonDraft
from opkit.checks.rules.names import unused_name, with_op_type
from opkit.checks.subjects import has_generated_api
from opkit.edits.changes import Change
from opkit.model.definition import Port, Signature
from opkit.model.diagnostics import Location
from opkit.model.errors import ReadError
from opkit.model.kernels import Kernel, Tensor, derive_kernel, derive_kernels, json_text
from opkit.model.keys import KeyScheme, key_bodies, key_scheme
from opkit.model.project import Operator
from opkit.read.binary_json import BinaryDocument
from opkit.read.kernel_settings import kernel_options
from opkit.read.project import Project
from opkit.read.text import read_bytes


def sync_unit(project: Project, operator: Operator, unit: str, *, prune: bool = False) -> Change | None:
    """What brings one binary JSON up to date. A file that cannot be read raises ReadError."""
    signature = operator.definition.units[unit]
    if not all(port.dtypes for port in signature.ports):
        return None
    path = operator.binary_json(unit)
    if not os.path.lexists(path):
        entries = _derived_entries(signature, kernel_options(project, operator, unit).key_mode)
        text = json_text({"op_type": signature.op_type, "op_list": entries}) + "\n"
        return Change(path, None, text.encode(), _count(len(entries))) if entries else None
    document = BinaryDocument(path, read_bytes(path))
    update = _updated(project, operator, unit, document, prune=prune)
    content = update.draft.content()
    if content == document.content:
        return None
    for other in operator.definition.units:
        twin = operator.binary_json(other)
        if other != unit and twin.exists() and twin.samefile(path):
            needed = _updated(project, operator, other, BinaryDocument(twin, content), prune=False)
            if needed.draft.content() != content:
                message = f"{unit} and {other} share this file through a link, and need different entries"
                raise ReadError(Location(path), message, "Replace the link with a copy.")
    return Change(path, document.content, content, ", ".join(update.done))


def _updated(
    project: Project, operator: Operator, unit: str, document: BinaryDocument, *, prune: bool
) -> _Update:
    key_mode = kernel_options(project, operator, unit).key_mode
    update = _Update(document, operator.definition.units[unit], key_mode, has_generated_api(operator))
    update.follow_definition()
    update.add_rows()
    if prune:
        update.prune()
    return update


class _Update:
    def __init__(
        self, document: BinaryDocument, signature: Signature, key_mode: int | None, generated_api: bool
    ) -> None:
        self._file_fields = document.kernels[0].file_fields if document.kernels else {}
        self._has_custom_keys = any(kernel.custom_key for kernel in document.kernels)
        self._signature = signature
        self._key_mode = key_mode
        # A generated API computes its keys from the definition, which leaves the file no freedom.
        self._strict = generated_api and not self._has_custom_keys
        self.draft = JsonDraft(document)
        self._entries: list[Entry] = self.draft.data["op_list"]
        self.done: list[str] = []

    def follow_definition(self) -> None:
        data, op_type = self.draft.data, self._signature.op_type
        if data["op_type"] != op_type:
            taken = self._names()
            for entry in self._entries:
                if entry["bin_filename"].partition("_")[0] != op_type:
                    entry["bin_filename"] = unused_name(with_op_type(entry["bin_filename"], op_type), taken)
                    taken.add(entry["bin_filename"])
            data["op_type"] = op_type
            self.done.append("op type")
        before = repr(self._entries)
        align_tensors(self._entries, self._signature, follow_param_types=self._strict)
        between = repr(self._entries)
        for entry in self._entries:
            align_attributes(entry, self._signature, valueless=self._key_mode != 0, follow_types=self._strict)
        if between != before:
            self.done.append("tensors")
        if repr(self._entries) != between:
            self.done.append("attributes")

    def add_rows(self) -> None:
        """Only the operator's own code knows its custom keys, so a file that has them gets no entries."""
        count = len(self._entries)
        if not self._entries:
            self._entries += _derived_entries(self._signature, self._key_mode)
        elif not self._has_custom_keys:
            models = self._models()
            names = self._names()
            keys = {key for entry in self._entries for key in self._keys(entry)}
            for row, serving in enumerate(self._entries_of_row()):
                for model in models if not serving and can_compile(self._signature, row) else ():
                    entry = self._entry_like(model, row)
                    if keys.isdisjoint(own_keys := self._keys(entry)):
                        entry["bin_filename"] = unused_name(entry["bin_filename"], names)
                        names.add(entry["bin_filename"])
                        keys.update(own_keys)
                        self._entries.append(entry)
        if len(self._entries) > count:
            self.done.append(f"added {_count(len(self._entries) - count)}")

    def prune(self) -> None:
        """Removes the entries that serve no row, and those whose every key an earlier one has."""
        if self._has_custom_keys:
            return
        serving = {index for entries in self._entries_of_row() for index in entries}
        owners: dict[str, Entry] = {}
        kept = []
        for entry in (entry for index, entry in enumerate(self._entries) if index in serving):
            firsts = [owners.setdefault(key, entry) for key in self._keys(entry)]
            # An entry that differs in optional tensors shows a fault that removing it would only hide.
            if any(first is entry or _optional_dtypes(first) != _optional_dtypes(entry) for first in firsts):
                kept.append(entry)
        if len(kept) < len(self._entries):
            self.done.append(f"removed {_count(len(self._entries) - len(kept))}")
            self._entries[:] = kept

    def _names(self) -> set[str]:
        return {entry["bin_filename"] for entry in self._entries}

    def _keys(self, entry: Entry) -> list[str]:
        """An entry that gets no key is told from others by all that a key could hold."""
        kernel = Kernel(entry, self._file_fields)
        scheme = key_scheme(kernel, self._key_mode)
        return key_bodies(kernel, scheme if isinstance(scheme, KeyScheme) else KeyScheme(1, True))

    def _entries_of_row(self) -> list[list[int]]:
        kernels = [Kernel(entry) for entry in self._entries]
        coverage = match_rows(self._signature, kernels)
        ports = self._signature.ports

        def serves(kernel: Kernel, row: int) -> bool:
            return all(self._has_format(kernel.tensors[at], ports[at], row) for at in coverage.compared)

        return [
            [index for index in found if serves(kernels[index], row)]
            for row, found in enumerate(coverage.entries_of_row)
        ]

    def _has_format(self, tensor: Tensor | None, port: Port, row: int) -> bool:
        assert tensor
        wanted = {port.formats[row], *port.unknown_shape_formats[row : row + 1]}
        if self._strict and "ND" in port.formats:
            return not wanted.isdisjoint((tensor.format, *tensor.fields.get("formatForBinQuery", ())))
        return any(serves_format(tensor, name) for name in wanted)

    def _models(self) -> list[Entry]:
        """The entries to copy for a new row: the first whole one, in each of its attribute variants."""
        first = next((entry for entry in self._entries if all(Kernel(entry).tensors)), self._entries[0])
        return [entry for entry in self._entries if _types(entry) == _types(first)]

    def _entry_like(self, model: Entry, row: int) -> Entry:
        """All entries must agree on names and match modes, so a new one takes them from an old one."""
        entry = deepcopy(model)
        entry["bin_filename"] = derive_kernel(self._signature, row).name
        for slot, port in zip(entry["inputs"] + entry["outputs"], self._signature.ports, strict=False):
            for tensor in slot if isinstance(slot, list) else ([slot] if slot else []):
                tensor.update(dtype=port.dtypes[row], format=port.formats[row])
                for field in ("dtypeForBinQuery", "formatForBinQuery"):
                    tensor.pop(field, None)
        return entry


def _derived_entries(signature: Signature, key_mode: int | None) -> list[Entry]:
    compilable = {
        _row_types(signature, row) for row in range(signature.row_count) if can_compile(signature, row)
    }
    entries = [
        dict(kernel.entry) for kernel in derive_kernels(signature) if _types(kernel.entry) in compilable
    ]
    # Outside key mode 0, a value would narrow the key or rule it out.
    for item in (item for entry in entries for item in entry.get("attrs", ()) if key_mode != 0):
        item["value"] = None
    return entries


def _row_types(signature: Signature, row: int) -> tuple[tuple[str, str], ...]:
    return tuple((port.dtypes[row], port.formats[row]) for port in signature.ports)


def _types(entry: Any) -> tuple[tuple[str, str] | None, ...]:
    return tuple(tensor and (tensor.dtype, tensor.format) for tensor in Kernel(entry).tensors)


def _optional_dtypes(entry: Entry) -> list[str]:
    tensors = (first_tensor(slot) for slot in entry["inputs"] + entry["outputs"] if slot)
    return [tensor["dtype"] for tensor in tensors if tensor.get("paramType") == "optional"]


def _count(entries: int) -> str:
    return f"{entries} {'entry' if entries == 1 else 'entries'}"

"""`opkit.yaml`."""

from __future__ import annotations

import os
from pathlib import Path

from opkit.model import fs
from opkit.model.config import CONFIG_VERSION, AicpuOptions, Config, HostOptions, RuleSelection
from opkit.model.errors import ReadError, UsageError
from opkit.model.units import AICPU_UNIT, resolve_unit
from opkit.read.documents import YamlDocument, check_schema, parse_yaml

_DEFAULTS = Config()


def read_config(path: Path, defaults: Config = _DEFAULTS) -> Config:
    document = parse_yaml(path)
    data = document.data
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > CONFIG_VERSION:
        message = f"this file has format version {version}, and this opkit reads up to {CONFIG_VERSION}"
        raise ReadError(document.locate("version"), message, "Upgrade opkit.")
    check_schema(document, "opkit")
    host, rules = data.get("host", {}), data.get("validate", {})
    units = _units(document)
    return Config(
        vendor=data.get("vendor", defaults.vendor),
        read_units=lambda: units or defaults.compute_units,
        checkouts={
            name: _folder(document, folder, "checkouts", name)
            for name, folder in data.get("checkouts", {}).items()
        },
        include_folders=_folders(document, "include_folders"),
        system_headers=tuple(data.get("system_headers", ())),
        groups={name: tuple(members) for name, members in data.get("groups", {}).items()},
        unit_operators=_unit_operators(document),
        module_extensions=_folders(document, "module_extensions"),
        shared_sources=_shared_sources(document),
        kernel_folders={
            place: _folder(document, folder, "kernel_folders", place)
            for place, folder in data.get("kernel_folders", {}).items()
        },
        host=HostOptions(**{key: tuple(values) for key, values in host.items()}),
        aicpu_libraries={
            name: AicpuOptions(
                cxx11_abi=options.get("cxx11_abi", True),
                **{key: tuple(values) for key, values in options.items() if key != "cxx11_abi"},
            )
            for name, options in data.get("aicpu_libraries", {}).items()
        },
        operators=data.get("operators", {}),
        torch_namespace=data.get("torch", {}).get("namespace", ""),
        rules=RuleSelection(
            select=tuple(rules.get("select", ())),
            ignore=tuple(rules.get("ignore", ())),
            per_path_ignores={key: tuple(names) for key, names in rules.get("per_path_ignores", {}).items()},
        ),
        locate=document.locate,
    )


def _units(document: YamlDocument) -> tuple[str, ...]:
    texts = enumerate(document.data.get("compute_units", ()))
    return tuple(dict.fromkeys(_unit(document, text, "compute_units", index) for index, text in texts))


def _unit_operators(document: YamlDocument) -> dict[str, tuple[str, ...]]:
    by_unit: dict[str, tuple[str, ...]] = {}
    for text, names in document.data.get("unit_operators", {}).items():
        unit = text if text == AICPU_UNIT else _unit(document, text, "unit_operators", text)
        by_unit[unit] = (*by_unit.get(unit, ()), *names)
    return by_unit


def _unit(document: YamlDocument, text: str, *keys: str | int) -> str:
    try:
        return resolve_unit(text).name
    except UsageError as error:
        raise ReadError(document.locate(*keys), error.message, error.hint) from None


def _folders(document: YamlDocument, key: str) -> tuple[Path, ...]:
    return tuple(_folder(document, text, key, index) for index, text in enumerate(document.data.get(key, ())))


def _folder(document: YamlDocument, text: str, *keys: str | int) -> Path:
    folder = os.path.normpath(document.path.parent / text)
    if not fs.isdir(folder):
        raise ReadError(document.locate(*keys), f"there is no folder {text}", "Paths start at this file.")
    return Path(folder)


def _shared_sources(document: YamlDocument) -> tuple[Path, ...]:
    root = document.path.parent
    sources: list[Path] = []
    for index, pattern in enumerate(document.data.get("shared_sources", ())):
        matches = fs.glob(root, pattern)
        if not matches:
            raise ReadError(document.locate("shared_sources", index), f"no file matches {pattern}")
        sources += (Path(os.path.normpath(match)) for match in matches if fs.isfile(match))
    return tuple(sources)

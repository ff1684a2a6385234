"""CANN's `OpDef` and its configs, and the names that `register/op_def_registry.h` declares."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

from opkit.model.errors import did_you_mean
from opkit.model.limits import MAX_PORTS
from opkit.model.units import UNITS
from opkit.read.cpp.program import NativeLibrary
from opkit.read.cpp.source import Site
from opkit.read.cpp.values import (
    BOOL,
    FUNCTION,
    NULL,
    STRING,
    TEXT,
    UINT,
    Compound,
    Native,
    Number,
    Overload,
    Refusal,
    Type,
)
from opkit.read.definition_ports import (
    DATA_TYPE,
    DEPEND_SCOPE,
    FOLLOW_TYPE,
    FORMAT,
    OPTION,
    SCALAR_TYPE,
    AttributeBuilder,
    PortBuilder,
    ScalarVar,
    counted,
    line_of,
    mistake,
    setter,
    vector_of,
)

_COMMENT_SECTION = counted(
    "CommentSection", "CATEGORY BRIEF CONSTRAINTS RESTRICTIONS SEE THIRDPARTYFWKCOMPAT"
)
_FORMAT_CHECK = counted("FormatCheckOption", "DEFAULT STRICT")
_HCCL_SERVER = counted("HcclServerType", "AICPU AICORE CCU MAX")
_FLAGS = {
    "DynamicCompileStaticFlag": ("dynamicCompileStatic.flag", "true"),
    "DynamicFormatFlag": ("dynamicFormat.flag", "true"),
    "DynamicRankSupportFlag": ("dynamicRankSupport.flag", "true"),
    "DynamicShapeSupportFlag": ("dynamicShapeSupport.flag", "true"),
    "NeedCheckSupportFlag": ("needCheckSupport.flag", "false"),
    "PrecisionReduceFlag": ("precision_reduce.flag", "true"),
}
"""By method, the key and its value in a config that is made from a unit's name."""
_SETTING_KEY = re.compile(r"(?!(?:in|out)put\d+\.|attr\.list$|attr_)[^\s.=\[]+\.[^\s.=]+")
_CANN_HEADER = re.compile(
    r"(register|graph|exe_graph|tiling|platform|acl|aclnn|toolchain|base|ge|opdev|hccl|runtime)/|[^.]*$"
    r"|(securec|std\w+|math|string|float|limits|assert)\.h$"
)
_Entry = TypeVar("_Entry")


def _put(entries: dict[str, _Entry], name: str, entry: _Entry) -> _Entry:
    if len(entries) >= MAX_PORTS:
        raise Refusal(f"an operator has more than the limit of {MAX_PORTS} ports, attributes or settings")
    entries[name] = entry
    return entry


def _entry(group: str, builder: Callable[[str, Site], Any]) -> list[Overload]:
    """`Input`, `Output` or `Attr`: the entry of that name, which is made when it is first mentioned."""

    def find(self: Native, site: Site, text: Any) -> Any:
        entries, name = getattr(self, group), line_of(text)
        if not name or (group == "attributes" and re.search(r"[.,=]", name)):
            raise mistake(f"{name!r} cannot be a name in CANN's ops-info file")
        return entries.get(name) or _put(entries, name, builder(name, site))

    return [((TEXT,), find)]


def _setting(key: str, words: tuple[str, str] | None = None) -> list[Overload]:
    """A method that sets one key, to its text or to one of two words for false and true."""

    def store(self: SettingGroup, site: Site, value: Any) -> SettingGroup:
        self.settings[key] = words[value.value] if words else line_of(value)
        return self

    return [((BOOL if words else TEXT,), store)]


def _hooks(*names: str) -> dict[str, list[Overload]]:
    def hook(name: str) -> Callable[..., Any]:
        def store(self: Any, site: Site, function: Any) -> Any:
            self.hooks = self.hooks - {name} if function is NULL else self.hooks | {name}
            return self

        return store

    return {name: [((FUNCTION,), hook(name))] for name in names}


def _deep_copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _deep_copy(item) for key, item in value.items()}
    return value.copy() if isinstance(value, Native) else value


class NativeBuilder(Native):
    """A native object that owns others."""

    def copy(self) -> Any:
        duplicate = super().copy()
        duplicate.__dict__ = _deep_copy(self.__dict__)
        return duplicate

    def size(self) -> int:
        parts = (part.values() if isinstance(part, dict) else [part] for part in self.__dict__.values())
        return sum(item.size() if isinstance(item, Native) else 1 for items in parts for item in items)


class SettingGroup(NativeBuilder):
    def __init__(self, settings: Mapping[str, str]) -> None:
        self.settings = dict(settings)

    def extend(self, site: Site, key: Any, value: Any) -> SettingGroup:
        if not _SETTING_KEY.fullmatch(name := line_of(key)):
            raise mistake(f"CANN cannot use the key {name!r}", "A key has one dot, as in opFile.value.")
        _put(self.settings, name, line_of(value))
        return self


class CoreConfig(SettingGroup):
    site: Site
    """Of the `AddConfig` that took this copy."""

    def __init__(self, has_defaults: bool) -> None:
        super().__init__(dict(_FLAGS.values()) if has_defaults else {})
        self.inputs: dict[str, PortBuilder] = {}
        self.outputs: dict[str, PortBuilder] = {}

    constructors: ClassVar[list[Overload]] = [
        ((), lambda cls, site: cls(has_defaults=False)),
        ((TEXT,), lambda cls, site, unit: cls(has_defaults=True)),
    ]
    methods: ClassVar[Mapping[str, list[Overload]]] = {
        "Input": _entry("inputs", PortBuilder),
        "Output": _entry("outputs", PortBuilder),
        "ExtendCfgInfo": [((TEXT, TEXT), SettingGroup.extend)],
        **{method: _setting(key, ("false", "true")) for method, (key, _) in _FLAGS.items()},
    }


CoreConfig.type = Type("native", "OpAICoreConfig", (), CoreConfig)


class CpuConfig(SettingGroup):
    """`AICPU()` or `HostCPU()`. It holds only what the definition sets."""

    methods: ClassVar[Mapping[str, list[Overload]]] = {
        "ExtendCfgInfo": [((TEXT, TEXT), SettingGroup.extend)],
        **{
            method: _setting(f"opInfo.{method[0].lower()}{method[1:]}", words)
            for methods, words in (
                ("Engine ComputeCost OpKernelLib KernelSo FunctionName", None),
                ("FlagPartial FlagAsync UserDefined", ("False", "True")),
            )
            for method in methods.split()
        },
    }


def known_unit(unit: str) -> str:
    if unit not in UNITS:
        hint = did_you_mean(unit, UNITS) or f"The units are {', '.join(UNITS)}."
        raise mistake(f"{unit!r} is not a compute unit, so CANN would never build it", hint)
    return unit


class CoreBuilder(NativeBuilder):
    hooks: frozenset[str] = frozenset()

    def __init__(self) -> None:
        self.configs: dict[str, CoreConfig] = {}

    def add_config(self, site: Site, unit: Any, config: CoreConfig | None = None) -> CoreBuilder:
        config = config or CoreConfig(has_defaults=True)
        config.site = site
        self.configs[known_unit(line_of(unit))] = config
        return self

    methods: ClassVar[Mapping[str, list[Overload]]] = {
        "AddConfig": [((TEXT,), add_config), ((TEXT, CoreConfig.type), add_config)],
        "LaunchWithZeroEleOutputTensors": [((BOOL,), setter())],
        **_hooks("SetTiling", "SetCheckSupport", "SetOpSelectFormat"),
        **_hooks("SetOpSupportInfo", "SetOpSpecInfo", "SetParamGeneralize"),
    }


class Mc2Builder(NativeBuilder):
    def __init__(self) -> None:
        self.groups: dict[str, Site] = {}

    def _add_groups(self, site: Site, names: Any) -> Mc2Builder:
        for name in names.items if isinstance(names, Compound) else [names]:
            _put(self.groups, line_of(name), site)
        return self

    def _server_type(self, site: Site, kind: Number, unit: Any = None) -> None:
        if kind.value not in range(len(_HCCL_SERVER.origin.names)):
            raise mistake(f"{kind.value} is not a value of HcclServerType")

    methods: ClassVar[Mapping[str, list[Overload]]] = {
        "HcclGroup": [((TEXT,), _add_groups), ((vector_of(TEXT),), _add_groups)],
        "HcclServerType": [((_HCCL_SERVER,), _server_type), ((_HCCL_SERVER, TEXT), _server_type)],
    }


def _part(name: str) -> list[Overload]:
    return [((), lambda self, site: getattr(self, name))]


class OperatorBuilder(NativeBuilder):
    hooks: frozenset[str] = frozenset()
    has_fallback = False

    def __init__(self, op_type: str) -> None:
        self.op_type = op_type
        self.inputs: dict[str, PortBuilder] = {}
        self.outputs: dict[str, PortBuilder] = {}
        self.attributes: dict[str, AttributeBuilder] = {}
        self.core, self.mc2 = CoreBuilder(), Mc2Builder()
        self.aicpu, self.host_cpu = CpuConfig({}), CpuConfig({})

    constructors: ClassVar[list[Overload]] = [((TEXT,), lambda cls, site, name: cls(line_of(name)))]
    methods: ClassVar[Mapping[str, list[Overload]]] = {
        "Input": _entry("inputs", PortBuilder),
        "Output": _entry("outputs", PortBuilder),
        "Attr": _entry("attributes", AttributeBuilder),
        "AICore": _part("core"),
        "AICPU": _part("aicpu"),
        "HostCPU": _part("host_cpu"),
        "MC2": _part("mc2"),
        "Comment": [((_COMMENT_SECTION, TEXT), setter())],
        "FormatMatchMode": [((_FORMAT_CHECK,), setter())],
        "EnableFallBack": [((), setter(has_fallback=True))],
        **_hooks("SetInferShape", "SetInferShapeRange", "SetInferDataType"),
    }


CpuConfig.type = Type("native", "OpAICPUDef", (), CpuConfig)
CoreBuilder.type = Type("native", "OpAICoreDef", (), CoreBuilder)
Mc2Builder.type = Type("native", "OpMC2Def", (), Mc2Builder)
OperatorBuilder.type = Type("native", "OpDef", (), OperatorBuilder)

_ENUMERATORS = {**DATA_TYPE.origin.names, **FORMAT.origin.names}
_CLASSES = (
    OperatorBuilder,
    CoreBuilder,
    CoreConfig,
    CpuConfig,
    Mc2Builder,
    PortBuilder,
    AttributeBuilder,
    ScalarVar,
)
_ENUMS = (OPTION, FOLLOW_TYPE, DEPEND_SCOPE, SCALAR_TYPE, _COMMENT_SECTION, _FORMAT_CHECK, _HCCL_SERVER)

CANN = NativeLibrary(
    namespaces={
        "ge": {
            **_ENUMERATORS,
            "DataType": DATA_TYPE,
            "Format": FORMAT,
            "AscendString": STRING,
            "graphStatus": UINT,
            "GRAPH_SUCCESS": Number(0, UINT),
            "GRAPH_FAILED": Number(2**32 - 1, UINT),
        },
        "ops": {
            **OPTION.origin.names,
            **{type.name: type for type in (*_ENUMS, *(native.type for native in _CLASSES))},
        },
    },
    constants={f"ge::{name}".encode(): number for name, number in _ENUMERATORS.items()},
    constant_list=re.compile(rb"\{\s*ge::\w+(?:,\s*ge::\w+)*,?\s*\}"),
    macros=(b"OP_ADD", b"REGISTER_OP_AICORE_CONFIG"),
    is_header=_CANN_HEADER.match,
)

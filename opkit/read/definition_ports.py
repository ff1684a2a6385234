"""CANN's `OpParamDef` and `OpAttrDef`: what the calls after `Input`, `Output` and `Attr` record."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from opkit.model.dtypes import DTYPES
from opkit.model.formats import FORMATS
from opkit.model.limits import MAX_ROWS
from opkit.read.cpp.arithmetic import cast
from opkit.read.cpp.scopes import enum_type
from opkit.read.cpp.source import Site
from opkit.read.cpp.values import (
    BOOL,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    SIZE,
    TEXT,
    UINT,
    Compound,
    Native,
    Number,
    Overload,
    Refusal,
    Type,
    standard_type,
)

RULE = "invalid-definition"


def mistake(message: str, hint: str = "") -> Refusal:
    return Refusal(message, hint, RULE)


def counted(name: str, enumerators: str, scoped: bool = True) -> Type:
    return enum_type(name, {key: value for value, key in enumerate(enumerators.split())}, scoped)


_DTYPE_CODES = {dtype.enumerator: dtype.code for dtype in DTYPES.values()}
# Real definitions put these two in a base port that every unit overrides.
_DT_MAX, _FORMAT_END = max(_DTYPE_CODES.values()) + 1, len(FORMATS)
PLACEHOLDER_FORMAT = "RESERVED"
_FORMAT_CODES = {f"FORMAT_{name}": code for name, code in FORMATS.items()}
DATA_TYPE = enum_type("ge::DataType", {**_DTYPE_CODES, "DT_MAX": _DT_MAX})
FORMAT = enum_type("ge::Format", {**_FORMAT_CODES, "FORMAT_END": _FORMAT_END, "FORMAT_MAX": 255})
OPTION = counted("Option", "IGNORE OPTIONAL REQUIRED DYNAMIC VIRTUAL", scoped=False)
FOLLOW_TYPE = counted("FollowType", "ALL DTYPE FORMAT SHAPE")
DEPEND_SCOPE = counted("DependScope", "ALL TILING")
SCALAR_TYPE = counted("ScalarType", "UINT64 INT64 UINT32 INT32 UINT16 INT16 UINT8 INT8 FLOAT32 FLOAT16")

_NAMES = {
    DATA_TYPE.name: {dtype.code: dtype.name for dtype in DTYPES.values()} | {_DT_MAX: "undefined"},
    FORMAT.name: {code: name for name, code in FORMATS.items()}
    | dict.fromkeys((_FORMAT_END, 255), PLACEHOLDER_FORMAT),
    **{
        enum.name: {number.value: key.lower() for key, number in enum.origin.names.items()}
        for enum in (OPTION, FOLLOW_TYPE, SCALAR_TYPE)
    },
}


def vector_of(element: Type) -> Type:
    return standard_type("vector", element)


def name_of(enumerator: Number) -> str:
    name: str | None = _NAMES[enumerator.type.name].get(enumerator.value)
    if name is None:
        raise mistake(f"{enumerator.value} is not a value of {enumerator.type}")
    return name


def names_of(vector: Compound) -> tuple[str, ...]:
    enum = vector.type.arguments[0].name
    if len(vector.items) > MAX_ROWS:
        raise Refusal(f"the list is longer than the limit of {MAX_ROWS} rows")
    names = _NAMES[enum]
    try:
        return tuple([names[item.value] for item in vector.items])
    except KeyError as error:
        raise mistake(f"{error} is not a value of {enum}") from None
    except AttributeError:
        raise mistake("an item of the list is not set") from None


def line_of(text: Any) -> str:
    """A `const char*` that goes into a line of ops-info."""
    if not isinstance(text, str):
        raise mistake("a null pointer is given for a string")
    try:
        line = text.partition("\0")[0].encode("latin-1").decode()
    except UnicodeDecodeError:
        raise mistake("this string is not UTF-8", "Save the file as UTF-8.") from None
    if "\n" in line or "\r" in line:
        raise mistake("a line break in this string would break CANN's ops-info file")
    return line


def setter(**fields: Any) -> Callable[..., Any]:
    """A method that sets fields: each to a constant, or to a function of the call's first argument."""

    def method(self: Native, site: Site, *arguments: Any) -> Native:
        for name, value in fields.items():
            setattr(self, name, value(arguments[0]) if callable(value) else value)
        return self

    return method


def _number(number: Number) -> Any:
    return number.value


class Column(NamedTuple):
    """The dtypes or the formats of a port."""

    values: tuple[str, ...] = ()
    mode: str = ""
    """`rows` after `DataType` or `Format`, `list` after `DataTypeList` or `FormatList`."""
    site: Site | None = None
    query: tuple[str, ...] = ()


class ScalarVar(Native):
    def __init__(self, scalar_type: str, number: Number) -> None:
        is_floating = scalar_type.startswith("float")
        value = cast(number, FLOAT if is_floating else LONG if number.type is not SIZE else SIZE)
        self.scalar_type = scalar_type
        self.text = (
            f"{value.value:f}"
            if is_floating
            else str(cast(value, SIZE if scalar_type[0] == "u" else LONG).value)
        )


ScalarVar.type = Type("native", "ScalarVar", (), ScalarVar)
ScalarVar.constructors = [
    ((SCALAR_TYPE, number), lambda cls, site, kind, value: cls(name_of(kind), value))
    for number in (INT, UINT, LONG, SIZE, FLOAT, DOUBLE)
]


def _column_setter(column: str, method: str, mode: str) -> Callable[..., PortBuilder]:
    def set_column(self: PortBuilder, site: Site, vector: Compound) -> PortBuilder:
        values, old = names_of(vector), getattr(self, column)
        if not values:
            raise mistake(f"{method} of {self.name} is empty, so CANN ignores the call")
        if mode == "query":
            new = old._replace(query=values)
        elif old.mode not in ("", mode):
            plain = method.removesuffix("List")
            raise mistake(f"{self.name} has both {plain} and {plain}List, so CANN ignores the second call")
        elif mode == "list" and len(set(values)) < len(values):
            if set(values) == {"ND"} and not old.values:
                return self  # CANN ignores the call, and its default is what was meant.
            raise mistake(f"{method} of {self.name} repeats an item, so CANN ignores the call")
        else:
            new = Column(values, mode, site, old.query)
        if new.query and new.values and len(new.query) != len(new.values):
            raise mistake(
                f"{self.name} has {len(new.values)} {column}, but {len(new.query)} for the binary query"
            )
        setattr(self, column, new)
        return self

    return set_column


class PortBuilder(Native):
    param_type = "required"
    dtypes = formats = Column()
    unknown_shape_formats: tuple[str, ...] | None = None
    value_depend = scalar = to_dtype = to_input = follows = follow_kind = ""
    follow_site: Site | None = None
    version = 0
    shape_depends_on_compute = is_override = auto_contiguous = ignore_contiguous = False
    init_integer: int | None = None
    init_scalars: tuple[ScalarVar, ...] = ()

    def __init__(self, name: str, site: Site) -> None:
        self.name, self.site = name, site

    def _param_type(self, site: Site, option: Number) -> PortBuilder:
        self.param_type = _NAMES[OPTION.name].get(option.value, "ignore")
        if self.param_type == "ignore":
            raise mistake("CANN cannot build a port that is not REQUIRED, OPTIONAL, DYNAMIC or VIRTUAL")
        return self

    def _value_depend(self, site: Site, option: Number, scope: Number | None = None) -> PortBuilder:
        self.value_depend = name_of(option)
        if self.value_depend not in ("required", "optional"):
            raise mistake("ValueDepend takes REQUIRED or OPTIONAL, and CANN ignores anything else")
        return self

    def _to(self, site: Site, target: Any) -> PortBuilder:
        if not self.scalar or self.follows:
            raise mistake(
                "CANN ignores To unless it comes after Scalar or ScalarList, on a port without Follow"
            )
        if isinstance(target, Number):
            self.to_dtype = name_of(target).replace("undefined", "")
        else:
            self.to_input = line_of(target)
        return self

    def _follow(self, site: Site, name: Any, kind: Number | None = None) -> PortBuilder:
        if self.to_dtype or self.to_input:
            raise mistake("CANN ignores Follow on a port that has To")
        self.follows, self.follow_kind, self.follow_site = (
            line_of(name),
            name_of(kind) if kind else "all",
            site,
        )
        return self

    def _scalar_list(self, site: Site) -> PortBuilder:
        self.scalar = self.scalar or "list"
        return self

    methods: ClassVar[Mapping[str, list[Overload]]] = {
        "ParamType": [((OPTION,), _param_type)],
        **{
            method: [((vector_of(enum),), _column_setter(column, method, mode))]
            for column, stem, enum in (("dtypes", "DataType", DATA_TYPE), ("formats", "Format", FORMAT))
            for method, mode in ((stem, "rows"), (f"{stem}List", "list"), (f"{stem}ForBinQuery", "query"))
        },
        "UnknownShapeFormat": [((vector_of(FORMAT),), setter(unknown_shape_formats=names_of))],
        "ValueDepend": [((OPTION,), _value_depend), ((OPTION, DEPEND_SCOPE), _value_depend)],
        "AutoContiguous": [((), setter(auto_contiguous=True))],
        "IgnoreContiguous": [((), setter(ignore_contiguous=True))],
        "Scalar": [((), setter(scalar="scalar"))],
        "ScalarList": [((), _scalar_list)],
        "To": [((DATA_TYPE,), _to), ((TEXT,), _to)],
        "Follow": [((TEXT,), _follow), ((TEXT, FOLLOW_TYPE), _follow)],
        "Version": [((UINT,), setter(version=_number))],
        "InitValue": [
            ((SIZE,), setter(init_integer=_number)),
            ((ScalarVar.type,), setter(init_scalars=lambda scalar: (scalar,))),
            ((vector_of(ScalarVar.type),), setter(init_scalars=lambda vector: tuple(vector.items))),
        ],
        "OutputShapeDependOnCompute": [((), setter(shape_depends_on_compute=True))],
        "Comment": [((TEXT,), setter())],
    }


def _plain(value: Any) -> Any:
    if isinstance(value, Compound):
        return tuple(map(_plain, value.items))
    if isinstance(value, Number):
        return bool(value.value) if value.type is BOOL else value.value
    return line_of(value)


_ATTRIBUTE_TYPES: dict[str, tuple[str, Type, Any]] = {
    "Bool": ("bool", BOOL, False),
    "Int": ("int", LONG, 0),
    "Float": ("float", FLOAT, 0.0),
    "String": ("str", TEXT, ""),
    "ListBool": ("listBool", vector_of(BOOL), ()),
    "ListInt": ("listInt", vector_of(LONG), ()),
    "ListFloat": ("listFloat", vector_of(FLOAT), ()),
    "ListListInt": ("listListInt", vector_of(vector_of(LONG)), ()),
}
_ZEROS = {name: zero for name, _, zero in _ATTRIBUTE_TYPES.values()}


class AttributeBuilder(Native):
    value_type = "bool"
    is_required = True
    version = 0

    def __init__(self, name: str, site: Site) -> None:
        self.name, self.site = name, site

    @property
    def given_value(self) -> Any:
        """CANN keeps one value for each type, so `Int(3).Int()` still defaults to 3."""
        return getattr(self, f"{self.value_type}_default", None)

    @property
    def default(self) -> Any:
        return _ZEROS[self.value_type] if self.given_value is None else self.given_value

    def _attr_type(self, site: Site, option: Number) -> AttributeBuilder:
        # REQUIRED does not undo an earlier OPTIONAL.
        self.is_required &= name_of(option) != "optional"
        return self

    methods: ClassVar[Mapping[str, list[Overload]]] = {
        "AttrType": [((OPTION,), _attr_type)],
        "Version": [((UINT,), setter(version=_number))],
        "Comment": [((TEXT,), setter())],
        **{
            method: [
                ((), setter(value_type=name)),
                ((type,), setter(value_type=name, **{f"{name}_default": _plain})),
            ]
            for method, (name, type, _) in _ATTRIBUTE_TYPES.items()
        },
    }


PortBuilder.type = Type("native", "OpParamDef", (), PortBuilder)
AttributeBuilder.type = Type("native", "OpAttrDef", (), AttributeBuilder)

"""From recorded ports to rows, as in CANN: `Follow`, a unit's overrides, then the product of the lists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

from opkit.model.definition import Port
from opkit.model.diagnostics import Location
from opkit.model.dtypes import DTYPES
from opkit.model.errors import ReadError, did_you_mean
from opkit.model.limits import MAX_ROWS
from opkit.model.ops_info import dtype_name
from opkit.read.cpp.source import Site
from opkit.read.definition_api import CoreConfig, OperatorBuilder
from opkit.read.definition_ports import RULE, Column, PortBuilder

Ports = tuple[tuple[Port, ...], tuple[Port, ...]]
_COLUMNS = {"dtypes": "DataType", "formats": "Format"}
_ANY_ROW_ND = Column(("ND",), "list")


class _ListFollower(NamedTuple):
    """A port that repeats, row by row, what an input's list expands to."""

    is_output: bool
    name: str
    column: str


def _error(site: Site, message: str, hint: str = "") -> ReadError:
    return ReadError(site.location, message, hint, RULE)


class Rows:
    def __init__(self, operator: OperatorBuilder, locate: Callable[[Site], Location]) -> None:
        self.operator, self.locate = operator, locate
        self._list_followers: list[_ListFollower] = []
        self._resolved: dict[str, PortBuilder] = {}
        for is_output, ports in enumerate((operator.inputs, operator.outputs)):
            for port in ports.values():
                if port.follows:
                    self._follow(port, bool(is_output))

    def _follow(self, port: PortBuilder, is_output: bool) -> None:
        inputs, name, site = self.operator.inputs, port.follows, port.follow_site or port.site
        seen = set()
        # As in CANN, an input and an output of one name share one entry here.
        while port.follows != port.name and (earlier := self._resolved.get(name)):
            if name in seen:
                message = f"CANN cannot follow {name} once the output {name} follows its own input"
                raise _error(site, message, f"State the DataType and Format of {port.name}.")
            seen.add(name)
            if earlier.follow_kind != port.follow_kind:
                raise _error(site, f"{port.name} follows {name}, which follows with another FollowType")
            name = earlier.follows
        if name not in inputs or (name == port.name and name not in self.operator.outputs):
            others = inputs.keys() - {port.name}
            hint = did_you_mean(name, others) or f"The inputs are {', '.join(inputs) or 'none'}."
            raise _error(site, f"{port.name} follows {name!r}, which is not another input", hint)
        _refuse_followed_query(port)
        port.follows = name
        self._resolved[port.name] = port
        for column in _COLUMNS:
            followed = getattr(inputs[name], column)
            if port.follow_kind not in ("all", column[:-1]) or not followed.mode:
                continue
            values = followed.values
            if followed.mode == "list":
                values = values[:1]
                self._list_followers.append(_ListFollower(is_output, port.name, column))
            setattr(port, column, Column(values, followed.mode, site))

    def as_written(self) -> Ports:
        """The ports without rows, for a base that only the units' overrides complete."""
        inputs, outputs = (
            tuple(written_port(port, self.locate(port.site)) for port in ports.values())
            for ports in (self.operator.inputs, self.operator.outputs)
        )
        return inputs, outputs

    def expand(self, config: CoreConfig | None = None, unit: str = "") -> Ports:
        inputs = _merged(self.operator.inputs, config.inputs if config else {})
        outputs = _merged(self.operator.outputs, config.outputs if config else {})
        ports = [*inputs.values(), *outputs.values()]
        where = f" on {unit}" if unit else ""
        for port in outputs.values():
            if port.scalar:
                raise _error(port.site, f"the output {port.name} cannot be a Scalar or a ScalarList")
        columns = [column for port in ports for column in _columns(port)]
        length = _common_length(ports, columns, where)
        total = length * prod(len(column.values) for column in columns if column.mode == "list")
        if total > MAX_ROWS:
            message = f"the lists multiply to more than the limit of {MAX_ROWS} rows"
            raise ReadError(ports[0].site.location, message)
        if total != length or any(column.mode == "list" for column in columns):
            columns = _product(columns, length, total)
        index = {(False, name): 2 * number for number, name in enumerate(inputs)}
        index |= {(True, name): 2 * number for number, name in enumerate(outputs, len(inputs))}
        for port in inputs.values():
            if port.scalar and port.to_input:
                target = inputs.get(port.to_input)
                if target is None or target.to_input or port.dtypes.query:
                    raise _error(
                        port.site, f"To of {port.name} must name an input that has dtypes of its own"
                    )
                columns[index[False, port.name]] = Column(columns[index[False, target.name]].values)
        for is_output, name, column_name in self._list_followers:
            target_name = self._resolved[name].follows
            offset = column_name == "formats"
            if columns[index[is_output, name] + offset].query:
                raise _followed_query((outputs if is_output else inputs)[name], column_name)
            columns[index[is_output, name] + offset] = Column(
                columns[index[False, target_name] + offset].values
            )
        for number, column in enumerate(columns):
            if not column.values:
                raise _missing(ports[number // 2], "Format" if number % 2 else "DataType", where)
        result = [
            _port(port, self.locate(port.site), *columns[2 * number : 2 * number + 2])
            for number, port in enumerate(ports)
        ]
        return tuple(result[: len(inputs)]), tuple(result[len(inputs) :])


def written_port(port: PortBuilder, location: Location) -> Port:
    return _port(port, location, port.dtypes, port.formats)


def _port(port: PortBuilder, location: Location, dtypes: Column, formats: Column) -> Port:
    is_virtual = port.param_type == "virtual"
    return Port(
        port.name,
        "optional" if is_virtual else port.param_type,
        dtypes.values,
        formats.values,
        unknown_shape_formats=port.unknown_shape_formats or (),
        query_dtypes=dtypes.query,
        query_formats=formats.query,
        virtual=is_virtual,
        value_depend=port.value_depend,
        scalar=port.scalar,
        init_value=_init_value(port),
        shape_depends_on_compute=port.shape_depends_on_compute,
        shape_follows=port.follows if port.follow_kind in ("all", "shape") else "",
        version=port.version,
        location=location,
        auto_contiguous=port.auto_contiguous,
        ignore_contiguous=port.ignore_contiguous,
    )


def _refuse_followed_query(port: PortBuilder) -> None:
    for column in _COLUMNS:
        if port.follow_kind in ("all", column[:-1]) and getattr(port, column).query:
            raise _followed_query(port, column)


def _followed_query(port: PortBuilder, column: str) -> ReadError:
    """CANN indexes such a query by the rows of other ports, and at times past its end."""
    return _error(port.site, f"{port.name} has both Follow and {column} for the binary query")


def _merged(base: dict[str, PortBuilder], overrides: dict[str, PortBuilder]) -> dict[str, PortBuilder]:
    merged = dict(base)
    for name, override in overrides.items():
        _refuse_followed_query(override)
        port = merged[name] = override.copy()
        port.follows = port.follow_kind = ""
        if old := base.get(name):
            port.is_override = True
            port.follows, port.follow_kind = old.follows, old.follow_kind
            port.value_depend = port.value_depend or old.value_depend
            if port.unknown_shape_formats is None:
                port.unknown_shape_formats = old.unknown_shape_formats
            for column in _COLUMNS:
                own, inherited = getattr(port, column), getattr(old, column)
                # The values are inherited, but not the mark that says how to read them.
                values, query = own.values or inherited.values, own.query or inherited.query
                if query and len(query) < len(values):
                    raise _error(port.site, f"{name} has more {column} than its binary query")
                setattr(port, column, Column(values, own.mode, own.site, query[: len(values)]))
    return merged


def _columns(port: PortBuilder) -> tuple[Column, Column]:
    dtypes, formats = port.dtypes, port.formats
    if port.scalar and (port.to_dtype or port.to_input):
        dtypes = Column((port.to_dtype,), "list")
    if port.scalar or port.value_depend:
        formats = _ANY_ROW_ND
    elif not formats.values:
        formats = _ANY_ROW_ND._replace(query=formats.query[:1])
    return dtypes if dtypes.mode else Column(), formats if formats.mode else Column()


def _common_length(ports: Sequence[PortBuilder], columns: Sequence[Column], where: str) -> int:
    lengths = {number: len(column.values) for number, column in enumerate(columns) if column.mode == "rows"}
    if len(set(lengths.values())) <= 1:
        return next(iter(lengths.values()), 1)
    usual = Counter(lengths.values()).most_common(1)[0][0]
    odd, example = (
        next(n for n, length in lengths.items() if (length == usual) == same) for same in (False, True)
    )

    def describe(number: int) -> str:
        return f"{'Format' if number % 2 else 'DataType'} of {ports[number // 2].name} has {lengths[number]}"

    raise _error(
        columns[odd].site or ports[odd // 2].site,
        f"the lists differ in length{where}: {describe(odd)}, but {describe(example)}",
        "Item k of every DataType and Format list makes row k, so all need the same length.",
    )


def _product(columns: Sequence[Column], length: int, total: int) -> list[Column]:
    """The rows vary slowest, then each list in the order of the ports."""

    def spread(values: tuple[str, ...], run: int) -> tuple[str, ...]:
        cycle = tuple([value for value in values for _ in range(run)]) if run > 1 else values
        return cycle * (total // len(cycle)) if cycle else ()

    expanded = []
    list_run = row_run = total // length
    for column in columns:
        if column.mode == "list":
            list_run //= len(column.values)
        run = list_run if column.mode == "list" else row_run
        expanded.append(Column(spread(column.values, run), query=spread(column.query, run)))
    return expanded


def _missing(port: PortBuilder, method: str, where: str) -> ReadError:
    if port.is_override:
        hint = "An override must state both DataType and Format again."
    elif port.follows:
        hint = f"It follows {port.follows}, which must have its own or come earlier."
    else:
        hint = f"Call {method}({{...}}), or Follow an input."
    return _error(port.site, f"{port.name} has no {method}{where}", hint)


def _init_value(port: PortBuilder) -> str:
    scalars = [f'"type": "{scalar.scalar_type}", "value": {scalar.text}' for scalar in port.init_scalars]
    if port.init_integer is not None:
        if port.init_integer or scalars:
            raise _error(port.site, f"InitValue of {port.name} must be either 0 or a ScalarVar")
        return "0"
    if len(scalars) <= 1:
        return f'{{ "is_list" : false, {scalars[0]}}}' if scalars else ""
    by_dtype = dict(zip(port.dtypes.values, scalars, strict=False))
    if len(scalars) != len(port.dtypes.values) or scalars != [
        by_dtype[dtype] for dtype in port.dtypes.values
    ]:
        raise _error(
            port.site, f"InitValue of {port.name} needs one value for each row, the same for one dtype"
        )
    entries = (f'"{dtype_name(dtype)}": {{ {by_dtype[dtype]} }}' for dtype in _hash_order(list(by_dtype)))
    return f'{{ "is_list" : true, {", ".join(entries)}}}'


def _hash_order(dtypes: list[str]) -> list[str]:
    """The order of libstdc++'s `unordered_map`, in which `op_build` writes them."""

    def insert(order: list[str], dtype: str, buckets: int) -> None:
        bucket = DTYPES[dtype].code % buckets
        order.insert(
            next((i for i, other in enumerate(order) if DTYPES[other].code % buckets == bucket), 0), dtype
        )

    order: list[str] = []
    buckets = 13
    for dtype in dtypes:
        if len(order) == buckets:
            buckets, old, order = 29 if buckets == 13 else 59, order, []
            for earlier in old:
                insert(order, earlier, buckets)
        insert(order, dtype, buckets)
    return order

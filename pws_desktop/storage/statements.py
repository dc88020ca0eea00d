"""Builds SQL statements for the queries that peewee is too slow to build on every call."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from peewee import SQL, Field, SqliteDatabase

type Converter = Callable[[Any], Any]

# Only generates SQL, and never connects.
_SQLITE_DIALECT: Any = SqliteDatabase(None)


class Statement(NamedTuple):
    """SQL text with its `parameters`. `converters` has one entry per result column, or none."""

    sql: str
    parameters: Sequence[object] = ()
    converters: Sequence[Converter | None] = ()


@dataclass(frozen=True, slots=True)
class _Placeholder:
    """Stands for the argument at `index` in a prepared query."""

    index: int


def to_sql_list(values: Iterable[int | str] | SQL) -> SQL:
    """Return `values` as a single-parameter subquery for IN, with no length limit."""
    parameters = values.params if isinstance(values, SQL) else [json.dumps(list(values))]
    return SQL("(SELECT value FROM json_each(?))", parameters)


def prepare_query(build_query: Callable[..., Any], *arguments: int | str | list[Any]) -> Statement:
    """Return the equivalent of `build_query(*arguments)`, which is compiled only once.

    `build_query` must be a module-level function, and is called with placeholder arguments. Only
    the selected model fields are converted to their Python types, not the results of expressions.
    """
    sql, parameters, converters = _compile_template(build_query, len(arguments))
    values = [json.dumps(value) if isinstance(value, list) else value for value in arguments]
    bound_parameters = [
        values[parameter.index] if isinstance(parameter, _Placeholder) else parameter
        for parameter in parameters
    ]
    return Statement(sql, bound_parameters, converters)


def aggregate_ids(query: Any) -> Statement:
    """Return a statement whose only value is the list of the `id` column of `query`, in order.

    That is faster than one row per ID, because Python reacquires the GIL for each row.
    """
    statement = query if isinstance(query, Statement) else _compile_query(query)
    sql = f"SELECT json_group_array(id) FROM ({statement.sql})"
    return Statement(sql, statement.parameters, [json.loads])


def build_insert(model: Any, **values: object) -> Statement:
    """Return an INSERT of one row. The fields that are not in `values` get their defaults."""
    sql, converters, defaults = _compile_insert(model, tuple(values))
    return Statement(sql, _convert_values(converters, values.values()) + defaults)


def build_update(model: Any, ids: Iterable[int], **values: object) -> Statement:
    """Return an UPDATE that assigns `values` to the rows with `ids`."""
    assignments, converters = _compile_assignments(model, tuple(values))
    row_ids = list(ids)
    id_list = SQL("(?)", row_ids) if len(row_ids) == 1 else to_sql_list(row_ids)
    sql = f"UPDATE {model._meta.table_name} SET {assignments} WHERE id IN {id_list.sql}"
    return Statement(sql, [*_convert_values(converters, values.values()), *id_list.params])


def _convert_values(converters: Iterable[Converter], values: Iterable[object]) -> list[object]:
    return [convert(value) for convert, value in zip(converters, values, strict=True)]


def _compile_query(query: Any) -> Statement:
    return Statement(*_SQLITE_DIALECT.get_sql_context().sql(query).query())


@cache
def _compile_template(build_query: Callable[..., Any], argument_count: int) -> Statement:
    query = build_query(*(SQL("?", [_Placeholder(index)]) for index in range(argument_count)))
    columns = [column.unwrap() for column in query.selected_columns]
    converters = [column.python_value if isinstance(column, Field) else None for column in columns]
    return _compile_query(query)._replace(converters=converters)


@cache
def _compile_insert(
    model: Any, names: tuple[str, ...]
) -> tuple[str, list[Converter], list[object]]:
    """Return an INSERT statement, converters for `names`, and the other fields' defaults."""
    named_fields = [model._meta.fields[name] for name in names]
    default_fields = [field for field in model._meta.defaults if field.name not in names]
    columns = ", ".join(f'"{field.column_name}"' for field in named_fields + default_fields)
    placeholders = ", ".join("?" * len(named_fields + default_fields))
    return (
        f"INSERT INTO {model._meta.table_name} ({columns}) VALUES ({placeholders})",
        [field.db_value for field in named_fields],
        [field.db_value(field.default) for field in default_fields],
    )


@cache
def _compile_assignments(model: Any, names: tuple[str, ...]) -> tuple[str, list[Converter]]:
    fields = [model._meta.fields[name] for name in names]
    assignments = ", ".join(f'"{field.column_name}" = ?' for field in fields)
    return assignments, [field.db_value for field in fields]

"""peewee field types for the application's value types."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from peewee import Field

from pws_desktop.core.errors import ErrorCode, ErrorInfo
from pws_desktop.core.url import Url


class _ValueField(Field):
    """Base class of fields that convert an application value type."""


class TimestampField(_ValueField):
    field_type = "FLOAT"

    def db_value(self, value: datetime | None) -> float | None:
        return None if value is None else value.timestamp()

    def python_value(self, value: float | None) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


class DurationField(_ValueField):
    field_type = "FLOAT"

    def db_value(self, value: timedelta | None) -> float | None:
        return None if value is None else value.total_seconds()

    def python_value(self, value: float | None) -> timedelta | None:
        return None if value is None else timedelta(seconds=value)


class ErrorInfoField(_ValueField):
    field_type = "TEXT"

    def db_value(self, value: ErrorInfo | None) -> str | None:
        return None if value is None else f"{value.code}:{value.detail}"

    def python_value(self, value: str | None) -> ErrorInfo | None:
        if value is None:
            return None
        code, _separator, detail = value.partition(":")
        return ErrorInfo(ErrorCode(code), detail)


class StringListField(_ValueField):
    field_type = "TEXT"

    def db_value(self, value: Sequence[str]) -> str:
        return json.dumps(value)

    def python_value(self, value: str) -> tuple[str, ...]:
        return tuple(json.loads(value))


class UrlField(_ValueField):
    """Stores `href`, then `original_text` on a second line if it differs."""

    field_type = "TEXT"

    def db_value(self, value: Url | None) -> str | None:
        if value is None:
            return None
        return (
            value.href
            if value.original_text == value.href
            else f"{value.href}\n{value.original_text}"
        )

    def python_value(self, value: str | None) -> Url | None:
        if value is None:
            return None
        href, _separator, original_text = value.partition("\n")
        return Url(href, original_text or href)

"""The request and response types of the demo sites."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Self

from pws_desktop.demo.sites import DemoSite


@dataclass(frozen=True, slots=True)
class DemoRequest:
    method: str
    path: str
    query: Mapping[str, str]
    form: Mapping[str, str]
    cookies: Mapping[str, str]
    is_redesigned: bool


@dataclass(frozen=True, slots=True)
class DemoResponse:
    body: bytes
    content_type: str = "text/html; charset=utf-8"
    status: HTTPStatus = HTTPStatus.OK
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_template(
        cls, site: DemoSite, request: DemoRequest, template: str, **values: object
    ) -> Self:
        """Render `template` in the current design, with `Cache-Control: no-cache`."""
        layout = "redesign.html" if request.is_redesigned else "layout.html"
        text = site.render(template, layout=layout, redesigned=request.is_redesigned, **values)
        return cls(text.encode(), headers={"Cache-Control": "no-cache"})

    @classmethod
    def from_json(cls, value: object) -> Self:
        return cls(json.dumps(value).encode(), "application/json")

    @classmethod
    def create_redirect(cls, target: str, headers: Mapping[str, str] | None = None) -> Self:
        headers = {"Location": target, **(headers or {})}
        return cls(b"", status=HTTPStatus.SEE_OTHER, headers=headers)

    @property
    def etag(self) -> str:
        return f'"{hashlib.sha256(self.body).hexdigest()[:16]}"'

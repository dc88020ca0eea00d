"""Handles the requests to one demo host."""

from collections.abc import Callable, Mapping
from http import HTTPStatus

from markupsafe import escape

from pws_desktop.demo.http_messages import DemoRequest, DemoResponse
from pws_desktop.demo.search import DemoSearchIndex
from pws_desktop.demo.sites import SHARED_DIRECTORY, DemoSite
from pws_desktop.models.engines import EngineKind

# Not `mimetypes`, which on Windows depends on the registry.
_CONTENT_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
}


class VirtualHost:
    def __init__(
        self,
        site: DemoSite,
        sites: Mapping[str, DemoSite],
        handler: Callable[[DemoRequest], DemoResponse | None] | None,
    ) -> None:
        # A site's own `handler` runs first, and this class serves its static files.
        self._handler = handler
        self._site = site
        self._sites = sites
        self._articles = {article.path: article for article in site.articles}
        # Requests only look up this table, so they cannot name an arbitrary file.
        self._files = {
            "/" + file.relative_to(directory).as_posix(): file
            for directory in (SHARED_DIRECTORY / "static", site.directory / "static")
            for file in directory.rglob("*")
            if file.suffix in _CONTENT_TYPES
        }
        self._engine_kind = site.engine.kind if site.engine else None
        indexed_sites = site.engine.indexed_sites if site.engine else ()
        self._index = DemoSearchIndex(
            (article for name in indexed_sites for article in sites[name].articles),
            site.engine.title_weight if site.engine else 0,
        )

    def handle_request(self, request: DemoRequest) -> DemoResponse:
        if self._handler and (response := self._handler(request)):
            return response
        if request.method == "POST":
            return DemoResponse(
                b"", status=HTTPStatus.METHOD_NOT_ALLOWED, headers={"Allow": "GET, HEAD"}
            )
        path, parameters = request.path, request.query
        if path == "/":
            return self._render_page(
                "home.html", sites=self._sites.values(), redesigned=request.is_redesigned
            )
        if article := self._articles.get(path):
            return self._render_page("article.html", article=article)
        if file := self._files.get(path):
            return DemoResponse(file.read_bytes(), _CONTENT_TYPES[file.suffix])
        if path == "/search" and self._engine_kind is EngineKind.SEARXNG:
            return self._handle_searxng(parameters)
        if path == "/w/api.php" and self._engine_kind is EngineKind.WIKIPEDIA:
            return self._handle_mediawiki(parameters)
        return DemoResponse(
            self._site.render("not_found.html").encode(), status=HTTPStatus.NOT_FOUND
        )

    def _render_page(self, template: str, **values: object) -> DemoResponse:
        return DemoResponse(self._site.render(template, **values).encode())

    def _handle_searxng(self, parameters: Mapping[str, str]) -> DemoResponse:
        query = parameters.get("q", "")
        # Everything fits on the first page.
        hits = self._index.search_articles(query) if parameters.get("pageno", "1") == "1" else []
        if parameters.get("format") != "json":
            return self._render_page("results.html", query=query, results=hits)
        results = [{"url": hit.url, "title": hit.title, "content": hit.summary} for hit in hits]
        return DemoResponse.from_json(
            {"query": query, "results": results, "unresponsive_engines": []}
        )

    def _handle_mediawiki(self, parameters: Mapping[str, str]) -> DemoResponse:
        if not (query := parameters.get("srsearch")):
            info = 'The "srsearch" parameter must be set.'
            return DemoResponse.from_json({"error": {"code": "missingparam", "info": info}})
        results = [
            {
                "ns": 0,
                "title": hit.title,
                "pageid": self._index.articles.index(hit) + 1,
                "snippet": escape(hit.summary),
            }
            for hit in self._index.search_articles(query)
        ]
        return DemoResponse.from_json(
            {"query": {"searchinfo": {"totalhits": len(results)}, "search": results}}
        )

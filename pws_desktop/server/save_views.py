"""Views that save a page from another browser.

Any site can open the prompt, but only the user can confirm it.
"""

from flask import Response, abort, redirect, request
from flask.typing import ResponseReturnValue

from pws_desktop.app import Space
from pws_desktop.core.errors import PwsError
from pws_desktop.core.i18n import _
from pws_desktop.core.url import Url
from pws_desktop.server.responses import get_root, render_page


class SaveViews:
    def __init__(self, space: Space) -> None:
        self._space = space

    def show_save_form(self) -> Response:
        if not (text := request.args.get("url")):
            return render_page("save", origin=f"{request.scheme}://{request.host}")
        url = _parse_target_url(text)
        domains = sorted(
            self._space.domains.get_all().values(), key=lambda domain: domain.label.casefold()
        )
        return render_page(
            "confirm_save",
            url=url,
            existing_page=self._space.pages.find_by_url(url),
            domains=domains,
        )

    def save_page(self) -> ResponseReturnValue:
        space, url = self._space, _parse_target_url(request.form["url"])
        domain_id = request.form.get("domain", type=int)
        if domain_id is not None and domain_id not in space.domains.get_all():
            abort(404)
        # The visited page chose the URL, so a private one needs explicit permission.
        if url.is_local:
            if "private" not in request.form:
                raise PwsError(_("This address is on a private network, and was not permitted."))
            space.settings.allow_origins([url])
        space.save_service.save_untrusted_urls([url], domain_id)
        [page_id] = space.pages.get_ids([url])
        return redirect(f"{get_root()}/pages/{page_id}?kept", 303)


def _parse_target_url(text: str) -> Url:
    url = Url.from_user_input(text)
    if url.origin == f"{request.scheme}://{request.host}":
        raise PwsError(_("This is the phone view itself, which cannot be kept."))
    return url

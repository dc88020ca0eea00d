"""Helpers that serve RSS feeds on loopback."""

import hashlib


def build_rss_item(title, link="", guid="", date=""):
    elements = {"title": title, "link": link, "guid": guid, "pubDate": date}
    children = "".join(f"<{name}>{text}</{name}>" for name, text in elements.items() if text)
    return f"<item>{children}<description>About {title}</description></item>"


def serve_feed(site, *entries, path="/feed", title="Harbour News"):
    body = f"<rss><channel><title>{title}</title>{''.join(entries)}</channel></rss>"
    etag = f'"{hashlib.sha256(body.encode()).hexdigest()}"'

    def handle_request(request):
        is_unmodified = request.headers.get("If-None-Match") == etag
        request.send_reply(
            "" if is_unmodified else body, "text/xml", 304 if is_unmodified else 200, {"ETag": etag}
        )

    return site.add_route(path, handle_request)

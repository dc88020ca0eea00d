"""Test pages in which each asset paints a square of a unique color."""

import io

from PIL import Image, ImageFont

PARAGRAPH = (
    "<p>Tidal turbines turn slowly, and the currents that drive them are known years ahead.</p>"
)
SQUARE_STYLE = "display:inline-block; width:40px; height:40px"
ASSET_COLORS = {
    "stylesheet": "#100001",
    "import": "#200002",
    "srcset": "#300003",
    "lazy picture": "#400004",
    "frame": "#500005",
    "sprite": "#600006",
    "background": "#700007",
    "style attribute": "#800008",
    "SVG picture": "#900009",
    "picture source": "#a0000a",
}


def build_png(color):
    stream = io.BytesIO()
    Image.new("RGB", (40, 40), color).save(stream, "PNG")
    return stream.getvalue()


def build_svg(content):
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40">{content}</svg>'


def build_svg_rect(color):
    return f'<rect id="square" width="40" height="40" fill="{color}"/>'


def serve_page_with_assets(site, other_site):
    """Serve a page with every asset type. Its CSS and font come from `other_site`."""
    for path, name in {
        "/i/w_400,h_300/a.png": "srcset",
        "/book/real.png": "lazy picture",
        "/book/framed.png": "frame",
        "/book/inline.png": "style attribute",
        "/book/source.png": "picture source",
    }.items():
        site.put(path, build_png(ASSET_COLORS[name]), "image/png")
    site.put("/book/sprite.svg", build_svg(build_svg_rect(ASSET_COLORS["sprite"])), "image/svg+xml")
    site.put("/book/a.svg", build_svg(build_svg_rect(ASSET_COLORS["SVG picture"])), "image/svg+xml")
    site.put("/book/frame", '<body style="margin:0"><img src="framed.png">')
    other_site.put("/css/i/back.png", build_png(ASSET_COLORS["background"]), "image/png")
    other_site.put("/css/f/web.ttf", ImageFont.load_default(12).font_bytes, "font/ttf")
    other_site.put(
        "/css/more.css", f"#import {{ background: {ASSET_COLORS['import']} }}", "text/css"
    )
    stylesheet_url = other_site.put(
        "/css/s.css",
        f"""@import "more.css";
        @font-face {{ font-family: Web; src: url(f/web.ttf) }}
        p {{ font-family: Web }}
        i {{ {SQUARE_STYLE} }}
        #sheet {{ background: {ASSET_COLORS["stylesheet"]} }}
        #back {{ background: url('i/back.png') }}""",
        "text/css",
    )
    site.put(
        "/book/",
        f"""<!doctype html><title>Tides</title>
        <link rel="stylesheet" href="{stylesheet_url}">{PARAGRAPH}
        <i id="sheet"></i><i id="import"></i><i id="back"></i>
        <i style="background: url(inline.png)"></i>
        <img srcset="/i/w_400,h_300/a.png 1x, /i/b.png 2x">
        <img src="spacer.gif" data-src="real.png" loading="lazy">
        <picture><source srcset="source.png"><img src="none.png"></picture>
        <img src="a.svg">
        <svg width="40" height="40"><use href="sprite.svg#square"/></svg>
        <iframe src="frame" width="60" height="60"></iframe>""",
    )
    return site.add_redirect("/book", "/book/")


def serve_page_with_active_content(site, other_site):
    """Serve a page whose scripts change its title and whose markup requests `other_site`."""
    other_origin = other_site.origin
    script = f"top.document.title = 'ran'; fetch('{other_origin}/script')"
    site.put("/act.js", script, "text/javascript")
    site.put(
        "/frame", f"<script>{script}</script><meta http-equiv=refresh content='0;{other_origin}/f'>"
    )
    site.put("/act.svg", build_svg(f"<script>{script}</script>"), "image/svg+xml")
    return site.put(
        "/restless",
        f"""<!doctype html><title>still</title>
        <meta http-equiv="refresh" content="0; url={other_origin}/refresh">
        <link rel="preconnect" href="{other_origin}">
        <link rel="prefetch" href="{other_origin}/prefetch">
        <link rel="preload" as="image" href="{other_origin}/preload">
        <link rel="icon" href="{other_origin}/icon">
        <body onload="{script}">{PARAGRAPH}
        <a id="link" href="/next#part" ping="{other_origin}/ping">Next</a>
        <form action="{other_origin}/form">
        <button formaction="{other_origin}/button">Send</button></form>
        <script>{script}</script><script src="/act.js"></script>
        <img src="/missing.png" onerror="{script}">
        <video src="{other_origin}/film" autoplay></video>
        <iframe src="/frame"></iframe><iframe srcdoc="<script>{script}</script>"></iframe>
        <iframe src="javascript:{script}"></iframe><object data="/act.svg"></object>""",
    )

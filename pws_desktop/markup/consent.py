"""Removes consent banners from a page's tree, and undoes their scroll lock.

No button is clicked, so no consent is given and a pay-or-agree wall cannot redirect.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from pws_desktop.markup.serialization import iter_scopes

# The root elements and backdrops of common consent managers.
_MANAGER_SELECTOR = (
    "#cc-main, #cc--main, .cc-window, .cc-revoke, #klaro, .klaro, #orejime, .orejime-Env,"
    "#tarteaucitronRoot, #onetrust-consent-sdk, #onetrust-banner-sdk, #CybotCookiebotDialog,"
    "#CybotCookiebotDialogBodyUnderlay, #didomi-host, #usercentrics-root, #usercentrics-cmp-ui,"
    "#qc-cmp2-container, [id^=sp_message_container], #truste-consent-track, .truste_overlay,"
    ".truste_box_overlay, .fc-consent-root, .osano-cm-window, #iubenda-cs-banner, #cmpbox,"
    "#cmpbox2, #cmpwrapper, #BorlabsCookieBox, #cmplz-cookiebanner-container, #cookie-law-info-bar,"
    ".cli-modal-backdrop, .cky-consent-container, .cky-overlay, #cookiescript_injected_wrapper,"
    "#axeptio_overlay, #moove_gdpr_cookie_info_bar, #sliding-popup, #shopify-pc__banner"
)
_TOPIC_PATTERN = (
    r"cookie|consent|gdpr|tracking|traceurs|einwillig|datenschutz|your privacy|personal data"
    r"|personali[sz]ed ad|vie privée|données personnelles|privacidad|ciasteczk|куки|クッキー|쿠키"
)
_BUTTON_PATTERN = (
    r"^\W*(?:i |yes,? i? ?|alle[sn]? |tout |j.|ich )?(?:cookies )?(?:accept|agree|allow|consent"
    r"|got it|understand|ok(?:ay)?\b|reject|decline|dismiss|close|continue|akzeptier|zustimm"
    r"|stimme zu|ablehn|einverstanden|verstanden|refus|acept|rechaz|accett|aceit|akkoord|akcept"
    r"|zgadzam|godkänn|принять|принимаю|соглас|同意|接受|동의)"
)
_BUTTON_SELECTOR = "button, a, [role=button], [onclick], input[type=submit], input[type=button]"
_CONTENT_SELECTOR = "main, [role=main], article, input[type=password]"
_MAX_LABEL_LENGTH = 60
# For consent.js, which also uses the page's layout to find banners.
SCRIPT_RULES = {
    "managerSelector": _MANAGER_SELECTOR,
    "topicPattern": _TOPIC_PATTERN,
    "buttonPattern": _BUTTON_PATTERN,
    "buttonSelector": _BUTTON_SELECTOR,
    "contentSelector": _CONTENT_SELECTOR,
    "maxLabelLength": _MAX_LABEL_LENGTH,
}

# before_capture.js sets these attributes.
_BANNER_ATTRIBUTE = "data-pws-consent"
_UNLOCK_ATTRIBUTE = "data-pws-unlock"
_BANNER_SELECTOR = f":is({_MANAGER_SELECTOR}, [{_BANNER_ATTRIBUTE}]):not(html, body)"
_CANDIDATE_SELECTOR = (
    ":is(dialog, [role$=dialog], [style*=fixed], [id*=cookie i], [class*=cookie i],"
    "[aria-label*=cookie i], [id*=consent i], [class*=consent i], [id*=gdpr i], [class*=gdpr i],"
    "[id*=privacy i], [class*=privacy i], [id*=cmp i]):not(html, body, form)"
)
_BACKDROP_SELECTOR = (
    ":is(div, span):is([class*=overlay i], [class*=backdrop i], [id*=overlay i], [id*=backdrop i],"
    "[style*=fixed])"
)
_TOPIC = re.compile(_TOPIC_PATTERN, re.IGNORECASE)
_BUTTON = re.compile(_BUTTON_PATTERN, re.IGNORECASE)
# One of these occurs in the source of a page with a banner. Searching is faster than selecting.
_SOURCE_KEYWORDS = (
    *_TOPIC_PATTERN.replace("[sz]ed ad", "").split("|"),
    *("klaro", "orejime", "tarteaucitron", "didomi", "usercentrics", "sp_message", "cmp", "cc-"),
)
# Longer text without layout information is more likely a privacy policy than a banner.
_MAX_BANNER_LENGTH = 2000
_UNLOCK_STYLES = {
    "html": "overflow-y:auto!important;position:static!important",
    "body": "overflow:visible!important;position:static!important;pointer-events:auto!important",
}


def may_have_consent_banner(html: str) -> bool:
    lowercase_html = html.lower()
    return any(keyword in lowercase_html for keyword in _SOURCE_KEYWORDS)


def remove_consent_banners(tree: LexborHTMLParser) -> bool:
    """Remove the banners and their backdrops from `tree`. Return True if there were any."""
    has_banner = False
    for scope in iter_scopes(tree):
        banners = scope.css(_BANNER_SELECTOR) + list(
            filter(_is_banner, scope.css(_CANDIDATE_SELECTOR))
        )
        has_banner = has_banner or bool(banners)
        backdrops = [node for banner in banners for node in _find_backdrops(banner)]
        for node in {node.mem_id: node for node in banners + backdrops}.values():
            # Not recursive, so that the nested banners stay valid.
            node.decompose(recursive=False)
    if has_banner:
        _unlock_page(tree)
    return has_banner


def _is_banner(node: LexborNode) -> bool:
    if node.tag in ("main", "article") or node.css_first(_CONTENT_SELECTOR):
        return False
    is_dialog = node.tag == "dialog" or (node.attrs.get("role") or "").endswith("dialog")
    text = " ".join(node.text(separator=" ").split())
    if len(text) > _MAX_BANNER_LENGTH or not _TOPIC.search(text):
        return False
    if not is_dialog and (node.css_first("h1") or _is_inside_content(node)):
        return False
    labels = (
        (button.text() or button.attrs.get("value") or "").strip()
        for button in node.css(_BUTTON_SELECTOR)
        if button.mem_id != node.mem_id
    )
    return any(len(label) <= _MAX_LABEL_LENGTH and _BUTTON.search(label) for label in labels)


def _is_inside_content(node: LexborNode) -> bool:
    ancestor = node.parent
    while ancestor and ancestor.tag != "article":
        ancestor = ancestor.parent
    return ancestor is not None


def _find_backdrops(banner: LexborNode) -> list[LexborNode]:
    """Return the overlays beside or around `banner` that have no other content."""
    backdrops = []
    while (parent := banner.parent) and parent.tag not in ("body", "html", None):
        if parent.text(strip=True) != banner.text(strip=True) or not _is_backdrop(parent, banner):
            break
        backdrops.append(banner := parent)
    siblings = banner.parent.iter() if banner.parent else ()
    return backdrops + [node for node in siblings if _is_backdrop(node, None)]


def _is_backdrop(node: LexborNode, banner: LexborNode | None) -> bool:
    if not node.is_element_node or any(
        child.mem_id != (banner and banner.mem_id) for child in node.iter() if child.is_element_node
    ):
        return False
    return bool(banner) or (not node.text(strip=True) and node.css_matches(_BACKDROP_SELECTOR))


def _unlock_page(tree: LexborHTMLParser) -> None:
    for node in tree.css(f":is(html, body, [{_UNLOCK_ATTRIBUTE}], body > [inert])"):
        attributes = node.attributes
        styles = (
            attributes.get("style"),
            _UNLOCK_STYLES.get(node.tag or ""),
            attributes.get(_UNLOCK_ATTRIBUTE),
        )
        node.attrs["style"] = ";".join(filter(None, styles))
        for name in attributes.keys() & {_UNLOCK_ATTRIBUTE, "inert", "aria-hidden"}:
            del node.attrs[name]

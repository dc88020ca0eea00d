"""Derives the roles of an element from its tag, class, id and ARIA role."""

import re
from functools import lru_cache

# The words of each role are matched against whole words of the element's names.
_WORDS_BY_ROLE = {
    "navigation": "nav navbar navigation menu menubar menus submenu megamenu topbar toolbar "
    "dropdown drawer offcanvas skip masthead subnav topnav sidenav mainnav navheader navfooter",
    "breadcrumb": "breadcrumb breadcrumbs crumbs crumb pagination pager paging pagenav prev next "
    "previous",
    "header": "header banner head",
    "footer": "footer foot contentinfo copyright colophon legal disclaimer disclosure footnotes",
    "sidebar": "sidebar aside side rail complementary sphinxsidebar secondary",
    "widget": "widget widgets module",
    "contents": "toc tableofcontents contents jump",
    "related": "related recommended recommendations recommendation similar popular trending more "
    "recent latest upsell suggested recirc relatedposts also outbrain taboola",
    "sharing": "share sharing social follow sharedaddy addthis like likes print",
    "promotion": "newsletter subscribe subscription signup promo cta optin donate paywall",
    "advert": "ad ads advert advertisement advertising sponsor sponsored dfp adsbygoogle",
    "dialog": "modal popup dialog overlay tooltip popover alertdialog lightbox",
    "consent": "cookie consent gdpr onetrust cky cmplz cookiebot cybot didomi usercentrics osano",
    "comment": "comment comments disqus respond commentlist",
    "review": "review reviews rating ratings testimonial testimonials",
    "author": "author byline bio profile avatar user username signature userinfo postprofile",
    "metadata": "meta date time timestamp tags tag category categories stats published info",
    "caption": "caption figcaption credit credits",
    "figure": "figure gallery image photo video media player",
    "form": "form search login filter filters facet facets sort select option label fieldset cart",
    "button": "button btn buttons actions controls",
    "hidden": "hidden hide sr visually invisible noscript nocontent",
    "main": "main",
    "article": "article story entry post blog",
    "body": "articlebody body text prose richtext rich rte markdown markup wysiwyg "
    "cooked paragraph",
    "content": "content",
    "description": "description desc summary excerpt intro overview details features specs "
    "specifications subtitle",
    "message": "message thread topic reply forum postbit postbody discussion answercell postcell",
    "product": "product products price collection",
    "card": "card cards item teaser tile grid listing results",
    "carousel": "carousel slider slide swiper slick",
    "accordion": "faq faqs accordion tab tabs tabpanel collapsible",
    "title": "title headline heading hero",
    "quote": "blockquote quote tweet",
    "list": "ul ol dl",
    "table": "table",
    "link": "a",
}
# These come only from a tag or an attribute, which is stronger evidence than a class name.
_LANDMARK_ROLES = {
    "nav": "nav_landmark",
    "navigation": "nav_landmark",
    "footer": "footer_landmark",
    "contentinfo": "footer_landmark",
    "aside": "aside_landmark",
    "header": "header_landmark",
    "article": "article_landmark",
    "main": "main_landmark",
}
ROLE_NAMES = (*_WORDS_BY_ROLE, *dict.fromkeys(_LANDMARK_ROLES.values()), "undisplayed")
ROLE_BITS = {name: 1 << index for index, name in enumerate(ROLE_NAMES)}
_BITS_BY_WORD = {
    word: ROLE_BITS[name] for name, words in _WORDS_BY_ROLE.items() for word in words.split()
}
_TAG_ONLY_BITS = ROLE_BITS["link"] | ROLE_BITS["list"]
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# State classes, taxonomy classes and CSS utilities describe something other than the element.
_IGNORED_CLASS = re.compile(
    r"(?<!\S)(?:(?:has|no|with|is|tag|category|text|bg|overflow|items|justify|grid-cols)-\S*|[^\s:\[]*+[:\[]\S*)"
)
_MAX_NAME_LENGTH = 300


def get_role_mask(*names: str) -> int:
    """Return the union of the bits of the roles called `names`."""
    return sum(ROLE_BITS[name] for name in names)


@lru_cache(maxsize=8192)
def detect_roles(tag: str, names: str, aria_role: str | None) -> int:
    """Return the role bits of an element. `names` holds its classes, id and `itemprop`."""
    roles = 0
    for word in _WORD.findall(_IGNORED_CLASS.sub("", names[:_MAX_NAME_LENGTH])):
        roles |= _BITS_BY_WORD.get(word.lower(), 0)
    roles &= ~_TAG_ONLY_BITS
    if "rticleBody" in names:
        roles |= ROLE_BITS["main"]
    for word in (*tag.split("-"), aria_role or ""):
        roles |= _BITS_BY_WORD.get(word, 0) | ROLE_BITS.get(_LANDMARK_ROLES.get(word, ""), 0)
    return roles

"""The style that an element has by its tag, or by attributes other than `style`."""

from turbohtml import Element, Namespace

from filterd.message.colours import as_css
from filterd.message.css import UNSURE, declare
from filterd.message.looks import BODY_INK
from filterd.message.tags import TABLE_PARTS

_PAINTED_TAGS = TABLE_PARTS | {"table", "body", "marquee"}
_HIDDEN, _DISPUTED = declare("display", "none"), declare("mso-hide", "all")
_OWN_COLOURS = "".join(declare(name, UNSURE) for name in ("font-size", "color", "background-color"))
_BY_TAG = {
    **dict.fromkeys(["button", "mark", "select", "textarea"], _OWN_COLOURS),
    **dict.fromkeys(["datalist", "dialog", "rp"], _HIDDEN),
    # What these hold is shown by the clients that lack them, or that run no scripts.
    **dict.fromkeys(["audio", "canvas", "noscript", "video"], _DISPUTED),
    "bdo": declare("unicode-bidi", "bidi-override"),
}
_LINK, _SIZED = declare("color", "#00e"), declare("font-size", "medium")

# Any other element has none.
STYLED_TAGS = frozenset({*_BY_TAG, "a", "body", "desc", "font"})
STYLING_ATTRIBUTES = "[hidden], [bgcolor], [background]"
# Without a doctype, a table inherits neither.
TABLE_WITH_QUIRKS = declare("font-size", UNSURE) + declare("color", BODY_INK)


def implied_style(element: Element) -> str:
    tag, attribute = element.tag, element.attr
    # Chromium shows a hidden marquee.
    style = "" if attribute("hidden") is None or tag == "marquee" else _HIDDEN
    if tag == "a":
        if attribute("href") is not None:
            style += _LINK
    elif tag == "font":
        if colour := attribute("color"):
            style += _colour("color", colour)
        if attribute("size") is not None:
            style += _SIZED
    elif tag in _PAINTED_TAGS:
        if colour := attribute("bgcolor"):
            style += _colour("background-color", colour)
        if attribute("background"):
            style += declare("background-image", UNSURE)
        if tag == "body" and (colour := attribute("text")):
            style += _colour("color", colour)
    elif tag == "desc" and element.namespace is Namespace.SVG:
        style += _HIDDEN
    elif tag in _BY_TAG and (tag != "dialog" or attribute("open") is None):
        style += _BY_TAG[tag]
        if tag == "bdo":
            style += declare("direction", attribute("dir") or "")
    return style


def _colour(name: str, written: str) -> str:
    return declare(name, value) if (value := as_css(written)) else ""

"""HTML's tags, attributes and character references, cut as the HTML standard cuts them."""

import html
import re
from functools import lru_cache

TABLE_PARTS = frozenset("caption tbody td tfoot th thead tr".split())
# Any other tag may stand inside a word, and then must not split it.
BLOCKS = TABLE_PARTS | frozenset(
    "address article aside blockquote button center dd details dir div dl dt fieldset figcaption"
    " figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li main menu nav ol option p pre"
    " section summary table ul".split()
)

_SPACE = r"[ \t\n\r\f]"
_NAME_END = r"(?![^ \t\n\r\f/>])"
# Whatever is left open runs to the end, as in a browser. So no pattern fails and tries again.
_ATTRIBUTES = rf"""[^>=]*+(?:={_SPACE}*+(?:"[^"]*+"?|'[^']*+'?|[^ \t\n\r\f>]*+)[^>=]*+)*+"""
_REST_OF_TAG = rf"[^ \t\n\r\f/>]*+)((?=>)|{_ATTRIBUTES})>?"
_TAG = rf"(/?[a-zA-Z]{_REST_OF_TAG}"
_COMMENT = r"!--(?:-?>|[^-]*+(?s:.*?)(?:--!?>|\Z))|[!?/][^>]*+>?"
_RAW_NAMES = "style script title textarea xmp iframe noembed noframes plaintext".split()
# A plain repeat would keep each step in memory, and Python 3.11 gets a possessive one wrong.
_RAW_FORM = rf"NAME{_NAME_END}{_ATTRIBUTES}[^<]*+(?s:.*?)(?=</NAME{_NAME_END}|\Z)"
_RAW = "|".join([_RAW_FORM.replace("NAME", name) for name in _RAW_NAMES])
# Most tags are told from those by a letter or two.
_NOT_RAW = rf"(?:/[a-zA-Z]|[a-hA-H]|t[dra]|(?!(?i:{'|'.join(_RAW_NAMES)}){_NAME_END})[a-zA-Z])"

# Splitting gives a tag's name, its attributes, a raw-text element less its end tag, and text.
MARKUP = re.compile(rf"<(?:({_NOT_RAW}{_REST_OF_TAG}|{_COMMENT}|((?i:{_RAW})))", re.ASCII)
MARKUP_WITHOUT_RAW_TEXT = re.compile(rf"<(?:{_TAG}|{_COMMENT}|(?!)())")
RAW_ELEMENT = re.compile(rf"{_TAG}(.*)", re.DOTALL)

_BREAKING_TAG = re.compile(r"<(?=/?(?:[pP]|[bB][rR]|[dD][iI][vV]|[tT][dDhH]|[lL][iI])\b)")
_ANY_MARKUP = re.compile(rf"<(?:/?[a-zA-Z]{_ATTRIBUTES}>?|{_COMMENT})", re.DOTALL)
_VALUE = rf"""={_SPACE}*+(?:"([^"]*+)"?|'([^']*+)'?|([^ \t\n\r\f]*+))"""
_ATTRIBUTE = re.compile(rf"([^ \t\n\r\f/=]++)(?:{_SPACE}*+{_VALUE})?")
_HREF = re.compile(rf"(?i:href)(?<![^ \t\n\r\f/\"']....){_SPACE}*+{_VALUE}|\"[^\"]*+\"|'[^']*+'")
_LONGEST_TARGET = 4096
_LONG_NUMBER = re.compile(r"&#(?=[xX]?[0-9a-fA-F]{9})([xX]?)0*([0-9a-fA-F]{1,8})[0-9]*+")
_NUMBERED = r"#[0-9]++;?|#[xX][0-9a-fA-F]{1,8};?"
_REFERENCE = re.compile(rf"(&(?:{_NUMBERED}|[a-zA-Z0-9]{{2,31}};?))")
# In an attribute, "&copy=1" is part of a URL.
_CLOSED_REFERENCE = re.compile(rf"(&(?:{_NUMBERED}|[a-zA-Z0-9]{{2,31}};))")


def read_attributes(written: str) -> dict[str, str]:
    """Of two with one name, the first counts."""
    attributes = {}
    for name, double, single, bare in reversed(_ATTRIBUTE.findall(written)):
        value = double or single or bare
        attributes[name.lower()] = unescape(value, _CLOSED_REFERENCE) if "&" in value else value
    return attributes


def link_target(attributes: str) -> str | None:
    """An "href" inside another attribute's quotes is passed over."""
    for found in _HREF.finditer(attributes):
        if found.lastindex:
            return unescape(found[found.lastindex].strip()[:_LONGEST_TARGET], _CLOSED_REFERENCE)
    return None


def unescape(text: str, reference: re.Pattern[str] = _REFERENCE) -> str:
    if "&" not in text:
        return text
    # Python refuses to read a number of thousands of digits.
    pieces = reference.split(_LONG_NUMBER.sub(r"&#\1\2", text) if "&#" in text else text)
    pieces[1::2] = map(_character, pieces[1::2])
    return "".join(pieces)


@lru_cache(1024)
def _character(reference: str) -> str:
    # Many a page is ASCII but for &nbsp;, and ASCII is read faster.
    return html.unescape(reference).replace("\xa0", " ")


def without_tags(markup: str) -> str:
    return _ANY_MARKUP.sub("", _BREAKING_TAG.sub(" <", markup))

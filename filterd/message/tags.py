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
_REST_OF_TAG = rf"[^ \t\n\r\f/>]*+)(?:(?=>)|{_ATTRIBUTES}))>?"
_TAG = rf"((/?[a-zA-Z]{_REST_OF_TAG}"
# Before Python 3.11.5, a possessive group goes wrong unless its last choice is one that fails.
_PAST_DASHES = r"(?:-(?!->|-!>)[^-]*+|(?!))*+"
_COMMENT = rf"!--(?:-?>|[^-]*+(?:-->|{_PAST_DASHES}(?:--!?>)?))|[!?/][^>]*+>?"
_RAW_NAMES = "style script title textarea xmp iframe noembed noframes plaintext".split()
_RAW_FORM = rf"NAME{_NAME_END}{_ATTRIBUTES}[^<]*+(?:<(?!/NAME{_NAME_END})[^<]*+|(?!))*+"
_RAW = "|".join([_RAW_FORM.replace("NAME", name) for name in _RAW_NAMES])
# Most tags are told from those by a letter or two.
_PLAINLY_NOT_RAW = r"/[a-zA-Z]|[a-hj-moA-HJ-MO]|t[abdr]|sp|p(?![lL])"
_NOT_RAW = rf"(?:{_PLAINLY_NOT_RAW}|(?!(?i:{'|'.join(_RAW_NAMES)}){_NAME_END})[a-zA-Z])"

# Splitting gives what is inside a tag, its name, a raw-text element less its end tag, and text.
MARKUP = re.compile(rf"<(?:(({_NOT_RAW}{_REST_OF_TAG}|{_COMMENT}|((?i:{_RAW})))", re.ASCII)
MARKUP_WITHOUT_RAW_TEXT = re.compile(rf"<(?:{_TAG}|{_COMMENT}|(?!)())")
RAW_ELEMENT = re.compile(rf"{_TAG}(.*)", re.DOTALL)

_BREAKING_TAG = re.compile(r"<(?=/?(?:[pP]|[bB][rR]|[dD][iI][vV]|[tT][dDhH]|[lL][iI])\b)")
_ANY_MARKUP = re.compile(rf"<(?:/?[a-zA-Z]{_ATTRIBUTES}>?|{_COMMENT})", re.DOTALL)
_NAME = re.compile(r"[^ \t\n\r\f/]*+")
_VALUE = rf"""={_SPACE}*+["']?+((?<=")[^"]*+|(?<=')[^']*+|[^ \t\n\r\f]*+)["']?"""
_ATTRIBUTE = re.compile(rf"([^ \t\n\r\f/=]++)(?:{_SPACE}*+{_VALUE})?")
_HREF = re.compile(rf"(?i:href)(?<![^ \t\n\r\f/\"']....){_SPACE}*+{_VALUE}|\"[^\"]*+\"|'[^']*+'")
_DECODED = frozenset("bgcolor class color dir id media style text type".split())
_LONGEST_TARGET = 4096
_LONG_NUMBER = re.compile(r"&#(?=[xX]?[0-9a-fA-F]{9})([xX]?)0*([0-9a-fA-F]{1,8})[0-9]*+")
_NUMBERED = r"#[0-9]++;?|#[xX][0-9a-fA-F]{1,8};?"
_REFERENCE = re.compile(rf"(&(?:{_NUMBERED}|[a-zA-Z0-9]{{2,31}};?))")
# In an attribute, "&copy=1" is part of a URL.
_CLOSED_REFERENCE = re.compile(rf"(&(?:{_NUMBERED}|[a-zA-Z0-9]{{2,31}};))")


def read_tag(written: str) -> tuple[str, dict[str, str]]:
    """Its name and attributes. Of two with one name, the first counts."""
    name = found[0] if (found := _NAME.match(written)) else ""
    attributes = {}
    for key, value in reversed(_ATTRIBUTE.findall(written, len(name))):
        attributes[key.lower()] = value
    if "&" in written:
        for key in _DECODED.intersection(attributes):
            attributes[key] = unescape(attributes[key], _CLOSED_REFERENCE)
    return name.lower(), attributes


def link_target(written: str) -> str | None:
    """An "href" inside another attribute's quotes is passed over."""
    for found in _HREF.finditer(written):
        if found.lastindex:
            return unescape(found[1].strip()[:_LONGEST_TARGET], _CLOSED_REFERENCE)
    return None


def unescape(text: str, reference: re.Pattern[str] = _REFERENCE) -> str:
    # Many a page is ASCII but for these, and ASCII is read faster.
    text = text.replace("&nbsp;", " ")
    if "&" not in text:
        return text
    # Python refuses to read a number of thousands of digits.
    pieces = reference.split(_LONG_NUMBER.sub(r"&#\1\2", text) if "&#" in text else text)
    pieces[1::2] = map(_character, pieces[1::2])
    return "".join(pieces)


@lru_cache(1024)
def _character(reference: str) -> str:
    return html.unescape(reference).replace("\xa0", " ")


def without_tags(markup: str) -> str:
    return _ANY_MARKUP.sub("", _BREAKING_TAG.sub(" <", markup))

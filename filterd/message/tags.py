"""Which of HTML's tags part words, and a rough reading of markup that gets no tree."""

import re
from collections.abc import Iterator

from turbohtml import unescape

TABLE_PARTS = frozenset("caption tbody td tfoot th thead tr".split())
# Any other tag may stand inside a word, and then must not split it.
BLOCKS = TABLE_PARTS | frozenset(
    "address article aside blockquote button center dd details dir div dl dt fieldset figcaption"
    " figure footer form h1 h2 h3 h4 h5 h6 header hgroup legend li main menu nav ol option p pre"
    " section summary table ul".split()
)
LINE_BREAKS = frozenset({"br", "hr", "img"})

_SPACE = r"[ \t\n\r\f]"
# Whatever is left open runs to the end, as in a browser. So no pattern fails and tries again.
_ATTRIBUTES = rf"""[^>=]*+(?:={_SPACE}*+(?:"[^"]*+"?|'[^']*+'?|[^ \t\n\r\f>]*+)[^>=]*+)*+"""
_PAST_DASHES = r"(?:-(?!->|-!>)[^-]*+)*+"
_COMMENT = rf"!--(?:-?>|[^-]*+(?:-->|{_PAST_DASHES}(?:--!?>)?))|[!?/][^>]*+>?"
_BREAKING_TAG = re.compile(r"<(?=/?(?:[pP]|[bB][rR]|[dD][iI][vV]|[tT][dDhH]|[lL][iI])\b)")
_ANY_MARKUP = re.compile(rf"<(?:/?[a-zA-Z]{_ATTRIBUTES}>?|{_COMMENT})", re.DOTALL)
_END_OF_RAW_TEXT = re.compile(
    r"<(?=/(?i:style|script|title|textarea|xmp|iframe|noembed|noframes|noscript))"
)
_SHOWN_RAW_TEXT = re.compile(r"<(?:(?i:textarea|xmp|plaintext)|!\[CDATA\[)")
_BARE_TAG = re.compile(r"</?[a-zA-Z]{1,10}>")
_HREF = re.compile(r"""href=["']?([^\s"'>]++)""")


def rough_text(markup: str, page: str) -> str:
    """Of a piece of `page`. If in doubt, only tags with no attribute are taken out."""
    pattern = _BARE_TAG if _needs_a_parser(page) else _ANY_MARKUP
    return unescape(pattern.sub("", _BREAKING_TAG.sub(" <", markup)))


def _needs_a_parser(page: str) -> bool:
    """In raw text, what looks like the start of a comment or of a tag is neither."""
    if _SHOWN_RAW_TEXT.search(page):
        return True
    marked, ends = _END_OF_RAW_TEXT.subn("\0<", page.replace("\0", " "))
    return ends > 0 and _ANY_MARKUP.sub("", marked).count("\0") < ends


def rough_targets(markup: str) -> Iterator[str]:
    return (unescape(found[1]) for found in _HREF.finditer(markup))


def split_after(markup: str, signs: int) -> tuple[str, str]:
    """After at most so many "<", and not inside a tag or a comment."""
    cut = max(len(markup) - len(markup.split("<", signs + 1)[-1]) - 1, 0)
    for found in _ANY_MARKUP.finditer(markup):
        if found.end() > cut:
            cut = min(cut, found.start())
            break
    return markup[:cut], markup[cut:]

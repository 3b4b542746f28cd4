"""A quick test for styles that might hide text, so that the rest need not be worked out.

It errs towards yes. Dark ink on a light ground is always seen, so any other colour gets a yes.
Where it wrongly says no, hidden text is read; shown text is never lost.
"""

import re

_DARK = r"\#?(?:\d\w{5}|\w\w\d\w{3}|\w{4}\d\w|\d\w\w)\b"
_DARK += r"|rgb\(\s?(?:1[0-5]|\d)?\d,\s?\d++,\s?\d++\)"
_DARK += r"|(?:black|blue|red|navy|gr[ae]y|green|maroon|purple|inherit|windowtext)\b"
_LIGHT = r"\#?(?:(?:[c-f]\w){3}|[c-f]{3})\b|rgb\((?:\s?2\d\d[,)]){3}|(?:white|transparent)\b"
_LEGIBLE = r"[1-9]\d++(?:\.\d++)?p[xt]|[6-9](?:\.\d++)?p[xt]|[1-9][\d.]*+r?em|1\d\d%"
_IS = r"""\s*+[:=]\s*+["']?+\s*+"""
_TINY = r"\s*+(?:[0-3](?!\d)|[.0])"
_FAR = r"\s*+:\s*+-?(?:\d{3}|[\d.]++(?!p)[a-z%])"
# Grouped by first letter, which lets the search skip ahead. The look-behinds pass over
# "border-color", "overflow:hidden", "line-height", "padding-top" and the like.
_MIGHT_HIDE = re.compile(
    rf"""
    c(?:(?<![a-z]-c)(?<!gc)olor{_IS}(?!{_DARK}) | lip
        | ollapse(?<!-collapse)(?<!se:collapse)(?<!se:\scollapse))
    | b(?:(?:gcolor|ackground(?:-color)?){_IS}(?!{_LIGHT}|url|http|none) | idi-o
        | ottom(?<!-bottom){_FAR})
    | f(?:ont(?:-size{_IS}(?!{_LEGIBLE}|[a-z]) | {_IS}(?![a-z ]*+(?:{_LEGIBLE}))) | ill-color)
    | d(?:isplay{_IS}(?:none|inline(?!-)))
    | h(?:idden(?<!w:hidden)(?<!w:\shidden) | ide\s*+: | eight(?<!e-height)\s*+:{_TINY})
    | w(?:idth(?<!r-width)\s*+:{_TINY})
    | o(?:pacity)
    | t(?:ext(?:{_IS}(?!{_DARK})|-indent{_FAR}) | ransform{_IS}scale | op(?<!-top){_FAR})
    | l(?:eft(?<!-left){_FAR}) | r(?:ight(?<!-right){_FAR})
    | m(?:argin-(?:left|top){_FAR})
    | \\ | /\* | &(?:\#|colon)
    """,
    re.VERBOSE,
)


def might_hide(style: str) -> bool:
    """`style` is a tag's attributes or a rule's body, as written."""
    return _MIGHT_HIDE.search(style.lower()) is not None

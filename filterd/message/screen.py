"""A quick test for styles that might hide text, so that the rest need not be worked out.

It errs towards yes. Dark ink on a light ground is always seen, so only the others pass.
"""

import re

_DARK = r"\#?(?:\d\w{5}|\w\w\d\w{3}|\w{4}\d\w|\d\w\w)\b|rgb\(\s?(?:1[0-5]|\d)?\d,"
_DARK += r"|(?:black|blue|red|navy|gr[ae]y|green|maroon|purple|inherit|windowtext)\b"
_LIGHT = r"\#?(?:(?:[c-f]\w){3}|[c-f]{3})\b|rgb\((?:\s?2\d\d[,)]){3}|(?:white|transparent)\b"
_LEGIBLE = r"[1-9]\d++(?:\.\d++)?p[xt]|[6-9](?:\.\d++)?p[xt]|[1-9][\d.]*+r?em|1\d\d%|[a-z]"
_IS = r"""\s*+[:=]\s*+["']?+\s*+"""
# Letters in front rule out "border-color" and "line-height".
_ALONE = r"(?<![a-z]-.)"
_MIGHT_HIDE = re.compile(
    rf"""
    c(?:{_ALONE}(?<!gc)olor{_IS}(?!{_DARK}) | lip)
    | b(?:(?:gcolor|ackground(?:-color)?){_IS}(?!{_LIGHT}) | idi-o)
    | f(?:ont(?:-size{_IS}(?!{_LEGIBLE}) | \s*+:) | ill-color)
    | d(?:isplay{_IS}(?:none|inline(?!-)))
    | h(?:idden | ide\s*+:)
    | o(?:pacity | verflow)
    | v(?:isibility)
    | t(?:ext(?:=|-indent{_IS}-) | ransform{_IS}scale)
    | p(?:osition{_IS}[afr])
    | m(?:argin-(?:left|top){_IS}(?:-|\d{{3}}))
    | \\ | /\* | &(?:\#|colon)
    """,
    re.VERBOSE,
)


def might_hide(style: str) -> bool:
    """`style` is a tag's attributes or a rule's body, as written."""
    return _MIGHT_HIDE.search(style.lower()) is not None

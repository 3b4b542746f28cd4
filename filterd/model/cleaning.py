"""The classic ways to clean a text and cut it into words.

Model files name these steps, so what each does must never change.
"""

import re
from typing import Literal

from msgspec import Struct

_URL = re.compile(r"(?:https?://|\bwww\.)\S+", re.IGNORECASE)
_MARKUP = re.compile(r"<[a-zA-Z/!]|&[#\w]")
_REPEATED_LETTER = re.compile(r"([^\W\d_])\1{2,}")
_WORD = re.compile(r"\w+")


class Cleaning(Struct, frozen=True, forbid_unknown_fields=True):
    """The steps run in this order. docs/lab.md explains each."""

    strip_html: bool = False
    strip_urls: bool = False
    lowercase: bool = True
    squeeze: bool = False
    split: Literal["words", "spaces"] = "words"
    letters_only: bool = False


def clean_words(text: str, cleaning: Cleaning) -> list[str]:
    # A lone surrogate would stop the libraries that come after.
    text = text.encode(errors="replace").decode()
    if cleaning.strip_html and _MARKUP.search(text):
        text = _without_markup(text)
    if cleaning.strip_urls:
        text = _URL.sub(" ", text)
    if cleaning.lowercase:
        text = text.lower()
    if cleaning.squeeze:
        text = _REPEATED_LETTER.sub(r"\1\1", text)
    words = _WORD.findall(text) if cleaning.split == "words" else text.split()
    if cleaning.letters_only:
        words = [word if word.isalpha() else "".join(filter(str.isalpha, word)) for word in words]
    return [word for word in words if word]


def _without_markup(text: str) -> str:
    from bs4 import BeautifulSoup

    # With a tag in front, Beautiful Soup does not warn of a text that looks like a URL or XML.
    return BeautifulSoup("<body>" + text, "lxml").get_text(" ")

"""Our text beside that of Stalwart's parser and of Beautiful Soup, on public parser tests."""

import email
import json
from collections import Counter

import pytest
from bs4 import BeautifulSoup

from filterd.message.folding import fold
from filterd.message.reader import read_message

# In these we read all that Stalwart calls the body, and more.
MORE = {
    "legacy/030": "a text file marked inline is shown",
    "legacy/042": "a text file marked inline is shown",
    "legacy/047": "a text file marked inline is shown",
    "legacy/045": "a text attachment is read when the message holds nothing else",
    "rfc/000": "an enclosed message that is not marked as an attachment is shown",
    "rfc/002": "an enclosed message that is not marked as an attachment is shown",
    "rfc/007": "an enclosed message that is not marked as an attachment is shown",
    "rfc/009": "an enclosed message that is not marked as an attachment is shown",
    "rfc/004": "a digest's messages are shown",
    "thirdparty/007": "a digest's messages are shown",
    "thirdparty/008": "an unknown kind of text, and an enclosed message, are shown",
    "thirdparty/012": "an unknown kind of text, and an enclosed message, are shown",
}
# Why, and how our text ends.
OTHER = {
    "thirdparty/000": ("of plain alternatives only the last is shown", "eh"),
    "thirdparty/001": ("of plain alternatives only the last is shown", "hello world"),
    "thirdparty/002": ("'?garbage' is decoded as far as it goes", "yötä vaan. \ufffd\ufffd\ufffdj"),
    "thirdparty/005": ("a delimiter must start its line (RFC 2046)", "invalid--1--"),
    "thirdparty/006": ("a page's title is not shown", "Don't find me here"),
}


@pytest.fixture(scope="module")
def files(corpora):
    return corpora("mime") / "mime"


def letters(text):
    """Beautiful Soup puts no space between paragraphs, so spaces are left out."""
    return "".join(fold(text).split())


def stalwart_text(expected):
    bodies = [expected["parts"][index]["body"] for index in expected["html_body"]]
    return " ".join(
        BeautifulSoup(body["Html"], "html.parser").get_text()
        if "Html" in body
        else body.get("Text", "")
        for body in bodies
    )


def test_every_file_is_read(files):
    paths = [path for path in files.rglob("*") if path.is_file()]
    texts = [read_message(path.read_bytes()).text for path in paths]
    assert sum(map(bool, texts)) > 0.9 * len(paths) > 300


def test_the_text_is_stalwarts_but_for_the_listed_reasons(files):
    paths = sorted(files.glob("stalwart/*/*.eml"))
    assert len(paths) > 80
    for path in paths:
        name = f"{path.parent.name}/{path.stem}"
        ours = read_message(path.read_bytes()).text
        theirs = stalwart_text(json.loads(path.with_suffix(".json").read_bytes()))
        assert (letters(ours) != letters(theirs)) == (name in MORE or name in OTHER), name
        if name in MORE:
            assert Counter(ours.split()) > Counter(theirs.split()), name
        elif name in OTHER:
            assert ours.endswith(OTHER[name][1]), name


def test_every_html_part_reads_as_in_beautiful_soup_less_what_is_unseen(files):
    pages = [
        part.get_payload(decode=True).decode("latin-1")
        for path in files.rglob("*")
        if path.suffix in (".eml", ".txt")
        for part in email.message_from_bytes(path.read_bytes()).walk()
        if part.get_content_type() == "text/html"
    ]
    assert len(pages) > 30
    # One page never closes its title. A browser shows none of it, and so we read all of it.
    closed = [page for page in pages if page.count("<title>") == page.count("</title>")]
    assert len(closed) == len(pages) - 1
    for page in closed:
        soup = BeautifulSoup(page, "lxml")
        # Nobody sees a title, nor the white letters that one real spam has on a white page.
        for unseen in soup.select('title, body > font[color="#FFFFFF"]'):
            unseen.clear()
        ours = read_message(f"Content-Type: text/html\n\n{page}".encode()).text
        assert letters(ours) == letters(soup.get_text()), page

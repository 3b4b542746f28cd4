import base64
import subprocess
import sys
from email.message import EmailMessage

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from filterd.message import limits
from filterd.message.folding import fold
from filterd.message.html import Link
from filterd.message.reader import Attachment, read_message

HTML = b"Content-Type: text/html\n\n"
ROOT = b"Content-ID: <r>\n"
ENCLOSED_IN_BASE64 = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
FLOWED = b"Content-Type: text/plain; format=flowed; DelSp=Yes\n\n"
PIECES = [
    *b'--b --b-- ; = " =? ?= ?b? ?q? utf-16 charset= name*0*='.split(),
    *b"<p> <!-- <style> </a> &#0; . :".split(),
    *[b"\n", b"\r", b" ", b"\0", b"\xff", b"From ", b"Subject: ", b"<a href=x>", HTML],
    b"Content-Type: multipart/alternative; boundary=b\n",
    b"Content-Type: multipart/related; start=b; boundary=b\n",
    b"Content-Type: message/rfc822\n",
    b"Content-Transfer-Encoding: base64\n",
    b"X-Spam-Status: ",
]
MALFORMED = st.lists(st.sampled_from(PIECES) | st.binary(max_size=5), max_size=40).map(b"".join)


def multipart(kind, *parts, boundary=b"b"):
    sections = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    header = b'Content-Type: multipart/%s;\n boundary="%s"\n\n' % (kind, boundary)
    return header + b"preamble\n" + sections + b"--%s--\nepilogue" % boundary


@given(MALFORMED)
def test_any_bytes_are_read_and_alike_with_either_line_end(raw):
    unix = raw.replace(b"\r", b"")
    assert read_message(unix) == read_message(unix.replace(b"\n", b"\r\n"))
    assert len(read_message(raw).text) <= limits.MAX_TEXT_CHARACTERS


@given(
    st.text(st.characters(categories=["L", "N", "Zs"]), min_size=1),
    st.sampled_from(["base64", "quoted-printable", "8bit"]),
)
def test_what_the_standard_library_writes_is_read_back(text, encoding):
    written = EmailMessage()
    written["Subject"] = text
    written.set_content(text, cte=encoding)
    written.add_attachment(b"\0", "application", "pdf", filename="Größe.pdf")
    message = read_message(written.as_bytes())
    assert message.text == " ".join(fold(text).split())
    assert message.subject.replace(" ", "") == "".join(fold(" ".join(text.split())).split())
    assert message.attachments == [Attachment("Größe.pdf", "application/pdf")]


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (multipart(b"alternative", b"\ninnocent", HTML + b"<b>shown</b>"), "shown"),
        (multipart(b"alternative", HTML + b"shown", b"\ninnocent"), "shown"),
        (multipart(b"alternative", b"\nshown", HTML), "shown"),
        (multipart(b"mixed", multipart(b"mixed", b"\none", boundary=b"b2"), b"\ntwo"), "one two"),
        (b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nnever closed", "never closed"),
        (b"Content-Type: multipart/mixed; boundary=b\n\nno parts", "no parts"),
        (b"Content-Type: message/rfc822\n\nSubject: inner\n\nquoted", "quoted"),
        (b"Content-Transfer-Encoding: BASE64\n\nb25l!IA==\ndHdv\n*x", "one two"),
        (b"Content-Type: text/plain; charset=gb2312\n\n" + "喆".encode("gbk"), "喆"),
        (b"Content-Type: text/plain; charset=punycode\n\nbcher-kva", "bcher-kva"),
        (b"Content-Type: text/plain; charset=iso-2022-kr\n\nplain", "plain"),
        (HTML + b"<title>t</title><style>p{}</style>vi<!-- -->a<i>l</i><p>a&amp;b", "vial a&b"),
        (HTML + b"<html><body>in</body></html> after", "in after"),
        (HTML + b'<meta charset="koi8-r">\xc3\xa9', "é"),
        (b"Subject: x\nno field\nTo: y\n\nbody", "no field To: y body"),
        (b"\n" + b" " * 100_000 + b"late", "late"),
        (b"Hello there\n", "Hello there"),
        (multipart(b"mixed", HTML + b"<b>a</b>").replace(b"preamble", b"--bx\n" * 5000), "a"),
        (b'Content-Type: multipart/mixed; boundary="a\\b"\n\n--ab\n\npart\n--ab--', "part"),
        (
            b"Content-Type: (a) text/html(b)\nContent-Transfer-Encoding: (c) base64\n\nPGI+aGk=",
            "hi",
        ),
        (b"Content-Type: text/x-unknown\n\nshown", "shown"),
        (HTML + b"<template><div></template>shown", "shown"),
        (b"Content-Type: text/plain; charset=UTF-7\n\nFr+APY-sche +2AA-", "Frösche ?"),
        (b"\nvi\0a\x7fl", "vial"),
        (b"Content-Transfer-Encoding: quoted-printable\n\nvi= \na=\t \nl = x", "vial = x"),
        (b'Content-Transfer-Encoding: "base64"\n\nc2hvd24=', "shown"),
        (multipart(b"digest", b"\nContent-Transfer-Encoding: base64\n\naW5uZXI="), "inner"),
        (b"Content-Type: message/global\n\nSubject: inner\n\nquoted", "quoted"),
        (ENCLOSED_IN_BASE64 + base64.b64encode(b"Subject: inner\r\n\r\nquoted"), "quoted"),
        (ENCLOSED_IN_BASE64 + b"Subject: inner\n\nquoted", "quoted"),
        (multipart(b"related", HTML + b"shown", b"Content-Type: text/css\n\np{}"), "shown"),
        (multipart(b'related; start="<r>"', b"\ninnocent", ROOT + HTML + b"shown"), "shown"),
        (multipart(b'related; start="<r>"', HTML + b"two", ROOT + HTML + b"one"), "one two"),
        (multipart(b"related", b"\none", HTML + b"two"), "one two"),
        (b"Content-Type: text/plain charset=koi8-r\n\n" + "Привет".encode("koi8-r"), "Привет"),
        (b"Content-Type: text/html, charset=utf-8\n\n<b>shown</b>", "shown"),
        (FLOWED + b"> vi \n> al  \n> x\n-- \nAnn", "> vial x -- Ann"),
    ],
    ids=range(37),
)
def test_the_text_is_what_a_client_shows(raw, text):
    assert read_message(raw).text == text


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("CP932", "cp932", "お得な情報"),
        ("iso-2022-jp-2", "iso2022_jp_2", "お得な情報"),
        ("ISO-2022-JP", "iso2022_jp_ext", "お得なｾｰﾙ"),
        ("cp936", "gbk", "你好发票"),
        ("cp950", "cp950", "你好發票"),
        ("ms949", "cp949", "안녕하세요"),
        ("euc_kr", "euc_kr", "안녕하세요"),
        ("cp874", "cp874", "สวัสดี"),
        ("latin-1", "latin1", "Grüße"),
        ("iso8859_2", "iso8859_2", "Zażółć"),
        ("'cp-1251'", "cp1251", "Привет"),
    ],
)
def test_a_charset_is_known_by_the_names_that_mail_programs_write(label, codec, text):
    raw = f'Content-Type: text/plain; charset="{label}"\n\n{text}'.encode(codec)
    assert read_message(raw).text == fold(text)


@pytest.mark.parametrize(
    "parameter",
    [b"", b"; boundary=a (b)", b" boundary='a (b)'", b'; (c) boundary="a (b)"', b";\nboundary=x"],
)
def test_parts_are_found_though_their_boundary_is_badly_declared(parameter):
    part = b"Content-Transfer-Encoding: base64\n\nc2hvd24="
    body = b"\n\n--a (b)\n%s\n--a (b)--\n" % part
    assert read_message(b"Content-Type: multipart/mixed" + parameter + body).text.endswith("shown")


@pytest.mark.parametrize(
    ("written", "name"),
    [
        (b"filename=Invoice (1).pdf.exe; size=5", "Invoice (1).pdf.exe"),
        (b'filename*1=".exe"; filename*0="a"', "a.exe"),
        (b"filename=a.pdf; filename*=utf-8''a%2Eexe", "a.exe"),
    ],
)
def test_an_attachment_keeps_its_ending(written, name):
    [attachment] = read_message(b"Content-Disposition: attachment; %s\n\nx" % written).attachments
    assert attachment.name == name


def test_links_are_found_in_image_maps_and_in_capitals():
    assert read_message(HTML + b"<map><area href=/a></map>").links == [Link("/a", "")]
    links = read_message(b"\nHTTP://a.example, Https://b.example or ftp://c.example").links
    assert [link.target for link in links] == ["HTTP://a.example,", "Https://b.example"]


def test_html_text_agrees_with_beautiful_soup():
    markup = "<h1>Sale&nbsp;now</h1>\n<p>Caf&eacute; <a href=' /x '>op<b>en</b></a>\n<img src=i>"
    message = read_message(HTML + markup.encode())
    assert message.text.split() == BeautifulSoup(markup, "html.parser").get_text().split()
    assert (message.links, message.images) == ([Link("/x", "open")], 1)


@pytest.mark.parametrize(
    ("written", "subject"),
    [
        (b"=?iso-8859-1?Q?caf=E9_?=\n =?UTF-8?b?b3Blbg==?= now", "café open now"),
        (b"=?utf-8?Q?caf=C3?=\n =?utf-8?Q?=A9?= =?latin1?Q?=E9?= x =?latin1?Q?y?=", "caféé x y"),
        (b"=?utf-7?Q?+AOk?= =?utf-7?Q?tude?=", "étude"),
        (b"***SPAM*** Offer", "Offer"),
        (b"SPAM: Offer", "Offer"),
        (b"[!!SPAM] Offer", "Offer"),
        (b"[Likely spam] [SPAM-VERDACHT] Offer", "Offer"),
        ("[СПАМ] Offer".encode(), "Offer"),
        (b"[SPAM 12.3/5.0] Offer", "Offer"),
        (b"[Spam detected] Offer", "Offer"),
        (b"Spam: what to do", "Spam: what to do"),
        (b"Re: [Spam] Offer", "Re: Offer"),
        (b"***** SPAM 7.3 ***** Offer", "Offer"),
        (b"[spamassassin-talk] spam", "[spamassassin-talk] spam"),
    ],
)
def test_the_subject_is_decoded_and_loses_a_filters_tag(written, subject):
    assert read_message(b"Subject: " + written + b"\n\n").subject == subject


def nested(depth):
    opening = b"Content-Type: multipart/mixed; boundary=%d.\n\n--%d.\n"
    return b"".join(opening % (level, level) for level in range(depth)) + b"\nword"


@pytest.mark.parametrize(
    "make",
    [
        lambda: nested(300),
        lambda: b"Content-Type: message/rfc822\n\n" * 500 + b"\nword",
        lambda: multipart(b"mixed", b"\nword", *[b"\nx"] * 100_000),
        lambda: HTML + b"<div>" * 50_000 + b"</x>" * 50_000 + b"word",
        lambda: b"X: y\n" * 300_000 + b"\nword",
        lambda: b"Subject: " + b"=?a" * 500_000 + b"\n\nword",
        lambda: b"Content-Transfer-Encoding: base64\n\n" + base64.b64encode(b"word " * 2_000_000),
    ],
    ids=range(7),
)
def test_mail_past_a_limit_is_still_read(make):
    assert "word" in read_message(make()).text


@pytest.mark.parametrize("name", [b"X-Spam-Pad", b"Return-Path", b"X-Pad"])
@pytest.mark.parametrize("count", [290, 5000])
def test_padding_in_the_header_hides_nothing(name, count):
    padding = (name + b": " + b"a" * 900 + b"\r\n") * count
    fields = [b"Subject: Win\r\n", b"Content-Transfer-Encoding: base64\r\n", b"\r\nY2FzaA==\r\n"]
    message = read_message(padding + padding.join(fields))
    assert (message.subject, message.text, message.body) == ("Win", "cash", b"Y2FzaA==\n")


def test_once_charsets_are_loaded_no_label_imports_anything():
    script = """
import sys, webencodings
from filterd.message.decoding import decode_text, load_charsets
load_charsets()
before = set(sys.modules)
for label in [*webencodings.LABELS, "utf-7", "unknown"]:
    decode_text(b"a\\xe9", label.encode())
print(set(sys.modules) - before)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"

"""Tricks that have got spam past other filters buy nothing here."""

import base64

import pytest

from filterd import load_model
from filterd.message.limits import MAX_SCANNED_BYTES
from filterd.message.reader import Attachment, read_message

SPAM = (
    "Congratulations winner! Claim your cash prize now. Click here to verify your account and"
    " order cheap pills with no prescription, a limited offer."
)
INNOCENT = "The proofs are ready, shall we meet on Friday to go through the second chapter? " * 20
HEADER = "From: desk@lucky-draw.test\nSubject: You are our winner\n"
HTML = "Content-Type: text/html\n\n"
BASE64 = "Content-Transfer-Encoding: base64\n\n"
ENCODED = base64.encodebytes(SPAM.encode()).decode()
ENCODED_PAGE = f"Content-Type: text/html\n{BASE64}{ENCODED}"
ATTACHED = "Content-Disposition: attachment\n"
FOOTER = "The birds mailing list\nTo UNSUBSCRIBE, see https://lists.example.org/birds\n"


@pytest.fixture(scope="module")
def score(sample_model):
    model = load_model(sample_model)
    assert model.score(f"{HEADER}\n{SPAM}".encode()).spam
    return lambda rest: model.score(f"{HEADER}{rest}".encode()).score


def text(rest):
    return read_message(f"{HEADER}{rest}".encode()).text


def multipart(kind, *parts, boundary="b"):
    sections = "".join(f"--{boundary}\n{part}\n" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary={boundary}\n\n{sections}--{boundary}--\n"


def spelt(alphabet):
    return SPAM.lower().translate(str.maketrans("abcdefghijklmnopqrstuvwxyz", alphabet))


def test_gbk_labelled_gb2312_scores_as_utf_8(sample_model):
    words, model = "陶喆演唱會 免費發票", load_model(sample_model)
    labelled = b"Content-Type: text/plain; charset=gb2312\n\n" + words.encode("gbk")
    in_utf_8 = b"Content-Type: text/plain; charset=utf-8\n\n" + words.encode()
    assert read_message(labelled).text == read_message(in_utf_8).text == words
    assert model.score(labelled).spam == model.score(in_utf_8).spam


@pytest.mark.parametrize("length", [114, 115, 116])
@pytest.mark.parametrize("separator", ["\n", "-- \n", "_" * 47 + "\n"])
def test_a_lists_footer_after_base64_is_not_decoded(length, separator):
    encoded = base64.encodebytes(SPAM[:length].encode()).decode()
    assert text(BASE64 + encoded + separator + FOOTER) == SPAM[:length].strip()


@pytest.mark.parametrize("stray", ["!", " ", "\n\n*", "\n-- \n", "\0", "é"])
@pytest.mark.parametrize("place", [0, 1, 76, 77])
def test_stray_characters_in_base64_are_skipped(stray, place):
    assert text(BASE64 + ENCODED[:place] + stray + ENCODED[place:]) == SPAM


@pytest.mark.parametrize(
    "disguised",
    [
        "\u200b".join(SPAM.lower()),
        spelt("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘǫʀꜱᴛᴜᴠᴡxʏᴢ"),  # noqa: RUF001
        spelt("".join(map(chr, range(0x1D41A, 0x1D434)))),
        spelt("аbсdеfghіjklmnорqrѕtuvwхуz"),  # noqa: RUF001
    ],
    ids=["zero-width", "small capitals", "mathematical", "look-alikes"],
)
def test_disguised_letters_score_no_lower(score, disguised):
    assert text(f"\n{disguised}") == SPAM.lower()
    assert score(f"\n{disguised}") >= score(f"\n{SPAM.lower()}")


@pytest.mark.parametrize("style", ["display:none", "font-size:1px", "color:#fff"])
def test_hidden_innocent_text_scores_no_lower(score, style):
    padding = f"<div style={style}>{INNOCENT}</div>"
    assert score(f"{HTML}{padding}<p>{SPAM}</p>{padding}") >= score(f"{HTML}<p>{SPAM}</p>")


@pytest.mark.parametrize("opening", ["<div style=mso-hide:all>", "<noscript>"])
def test_what_only_some_clients_show_is_read_after_the_rest(opening):
    assert text(f"{HTML}<p>{INNOCENT}</p>{opening}{SPAM}<style>{INNOCENT}") == INNOCENT + SPAM


def test_innocent_text_that_only_some_clients_show_cannot_go_in_front(score):
    padded = f"{HTML}<div style=mso-hide:all>{INNOCENT}</div><p>{SPAM}</p>"
    assert text(padded).startswith(SPAM)
    assert score(padded) >= 5


@pytest.mark.parametrize("order", [1, -1])
def test_an_innocent_alternative_scores_no_lower(score, order):
    honest = multipart("alternative", *[f"\n{SPAM}", HTML + SPAM][::order])
    false = multipart("alternative", *[f"\n{INNOCENT}", HTML + SPAM][::order])
    assert score(false) == score(honest) >= 5


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("kind", "innocent", "real", "shown"),
    [
        ("alternative", "\n", HTML + "<img src=a>", ""),
        ("alternative", "\n", HTML + "<html></html>", ""),
        ("alternative", "\n", multipart("related", HTML + "real", boundary="c"), "real"),
        ("alternative", ATTACHED + HTML, HTML + "real", "real"),
        ("mixed", ATTACHED + "\n", "\nreal", "real"),
        ("mixed", ATTACHED + "\n", HTML + "<img src=a>", ""),
        ("mixed", ATTACHED + "\n", "Content-Type: image/png\n\nimage", ""),
        ("mixed", ATTACHED + "Content-Type: message/rfc822\n\n\n", "\nreal", "real"),
    ],
    ids=range(8),
)
def test_an_innocent_part_that_is_not_shown_is_not_read(order, kind, innocent, real, shown):
    assert text(multipart(kind, *[innocent + INNOCENT, real][::order])) == shown


def test_a_lone_attachment_is_scored_on_what_there_is():
    def attached(name):
        part = f"Content-Type: application/octet-stream; name={name}\n{BASE64}AAAA"
        return (HEADER + multipart("mixed", part)).encode()

    message = read_message(attached("bill.exe"))
    assert (message.subject, message.text) == ("You are our winner", "")
    assert message.attachments == [Attachment("bill.exe", "application/octet-stream")]
    assert (
        load_model().score(attached("bill.exe")).score > load_model().score(attached("a.pdf")).score
    )


def filling(piece):
    return piece * (MAX_SCANNED_BYTES * 9 // 10 // len(piece.encode()))


def nested(part, depth):
    for level in range(depth):
        part = multipart("mixed", part, boundary=f"{level}.")
    return part


PADDED = {
    "hidden text": lambda: f"{HTML}<div hidden>{filling(INNOCENT)}</div>{SPAM}",
    "a comment": lambda: f"{HTML}<!--{filling(INNOCENT)}-->{SPAM}",
    "comments": lambda: HTML + filling("<!-- a -->") + SPAM,
    "a style sheet": lambda: f"{HTML}<style>{filling('a{b:c}')}</style>{SPAM}",
    "an attribute": lambda: f"{HTML}<p title='{filling('a>')}'>{SPAM}",
    "white space": lambda: "\n" + filling(" \n\t") + SPAM,
    "references": lambda: HTML + filling("&nbsp;&zwnj;") + SPAM,
    "empty tags": lambda: HTML + filling("<b></b>") + SPAM,
    "open tags": lambda: HTML + filling("<div>") + SPAM,
    "soft line breaks": lambda: (
        "Content-Transfer-Encoding: quoted-printable\n\n" + filling("=\n") + SPAM
    ),
    "an image": lambda: multipart("mixed", f"Content-Type: a/b\n\n{filling('a')}", ENCODED_PAGE),
    "a text file": lambda: multipart("mixed", f"{ATTACHED}\n{filling(INNOCENT)}", ENCODED_PAGE),
    "empty parts": lambda: multipart("mixed", *["\n"] * 100_000, ENCODED_PAGE),
    "parts in parts": lambda: multipart(
        "mixed", multipart("mixed", *[""] * 9000, boundary="c"), nested(ENCODED_PAGE, 2)
    ),
    "parameters": lambda: multipart("mixed", ENCODED_PAGE).replace(";", filling(";a=b") + ";", 1),
    "a field's comment": lambda: ENCODED_PAGE.replace("base64", f"({filling('a')}) base64"),
    "nesting": lambda: nested(ENCODED_PAGE, 90),
}


@pytest.mark.parametrize("padding", PADDED)
def test_padding_does_not_push_the_text_out(padding):
    assert text(PADDED[padding]()) == SPAM


def test_padding_does_not_push_the_subject_out():
    assert read_message(("Subject: " + "\u200b\n " * 5000 + "Win\n\n").encode()).subject == "Win"


def test_a_long_part_leaves_room_for_the_next():
    assert text(multipart("mixed", "\n" + INNOCENT * 100, HTML + SPAM)).endswith(SPAM)

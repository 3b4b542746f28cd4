# ruff: noqa: RUF001
import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd.message.folding import _MIGHT_FOLD, fold, unmask
from filterd.message.limits import MAX_TEXT_CHARACTERS
from filterd.message.reader import read_message
from filterd.message.respelling import respell

DISGUISED = {
    "fr\u200bee m\u200d\u2060on\ufeffey": "free money",
    "fr\U000e0041ee mo\ufe0fn\u034fey": "free money",
    "ꜰʀᴇᴇ ᴍᴏɴᴇʏ ǫᴜɪᴄᴋ": "free money quick",
    "𝐅𝐫𝐞𝐞 𝓶𝓸𝓷𝓮𝔂 𝟓": "Free money 5",
    "ⓕⓡⓔⓔ 🅼🅾🅽🅴🆈 🅝🅞🅦 ⒢⒪": "free MONEY NOW go",
    "f\u0301\u0316\u0317re\u0300\u0301\u0302\u0303e": "free",
    "Vіаgrа frоm Саnаdа": "Viagra from Canada",
    "ΡΑΥΡΑL Ιnc": "PAYPAL Inc",
    "get а сору of thіs": "get a copy of this",
    "clicк то wiп": "click to win",
    "ᎪᏢᏢᏞᎬ store, ɡoogle": "APPLE store, google",
    "your \u202etnuocca\u202c is": "your account is",
    "Бoльшaя cкидкa нa тoвap": "Большая скидка на товар",
}
HONEST = [
    "Привет, а у нас с тобой всё хорошо. Купил iPhone с Android.",
    "Re: нет",
    "Καλημέρα, ο φίλος μου και το iPhone",
    "Işık ılık, İstanbul'da sıcak",
    "会議はZoomで火曜日です。がぎぐ",
    "한국어 메일입니다",
    "مَرْحَبًا بالعالم PDF",
    "שָׁלוֹם",
    "नमस्ते हिंदी क्षत्रिय",
    "สวัสดีที่นี่",
    "Tiếng Việt, Größe, café, żółć",
    "5 μs and Δt 🇩🇪 ’",
]


@pytest.mark.parametrize(("written", "read"), DISGUISED.items(), ids=range(len(DISGUISED)))
def test_a_disguise_is_undone_and_counted(written, read):
    text, disguises = unmask(written)
    assert text == read
    assert disguises


@pytest.mark.parametrize("text", HONEST, ids=range(len(HONEST)))
def test_other_languages_stay_as_they_are(text):
    assert unmask(text) == (text, 0)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Ｚｏｏｍ会議", "Zoom会議"),
        ("Donau\xaddampfer", "Donaudampfer"),
        ("Vie\u0323\u0302t", "Việt"),
        ("news \u200c \u034f \u200c", "news   "),
        ("one\u2800two\u3164three", "one two three"),
        ("s\u0336a\u0336l\u0336e\u0336", "sale"),
        ("می\u200cروم", "میروم"),
    ],
    ids=range(7),
)
def test_typography_is_folded_but_is_no_disguise(written, read):
    assert unmask(written) == (read, 0)


@given(st.text(st.sampled_from("".join([*DISGUISED, *HONEST])) | st.characters()))
def test_nothing_invisible_is_left(text):
    assert not set(fold(text)) & set("\u200b\u200d\u202e\u2060\ufeff\xad")


@pytest.mark.parametrize("padding", ["\u200b", "\u200c\xa0", "\u0316\u0301", "\u2800", "\uff9e"])
def test_what_folding_drops_does_not_fill_the_limit(padding):
    text = read_message(f"\nx {padding * 3 * MAX_TEXT_CHARACTERS} word".encode()).text
    assert text == "x word"


def test_a_letter_is_not_cut_from_its_mark():
    written = " " * (MAX_TEXT_CHARACTERS - 4) + "cafe\u0301"
    assert read_message(b"\n" + written.encode()).text == "café"


def test_every_text_of_a_message_is_folded():
    message = read_message(
        "Subject: ꜰʀᴇᴇ\nContent-Type: multipart/mixed; boundary=b\n\n"
        "--b\nContent-Type: text/html\n\n<a href=x>Pаy</a>\n"
        "--b\nContent-Type: a/b; name=bіll\u202efdp.exe\n\n--b--".encode()
    )
    assert (message.subject, message.text, message.links[0].text) == ("free", "Pay", "Pay")
    assert message.attachments[0].name == "billfdp.exe"
    assert (message.subject_disguises, message.disguises) == (4, 1)


def test_the_characters_that_skip_folding_would_not_change():
    skipped = _MIGHT_FOLD.sub("", "".join(map(chr, range(0x20000))))
    assert len(skipped) > 2000
    for text in (skipped, "a".join(skipped)):
        assert respell(text) == (text, 0)


@given(
    st.text(st.sampled_from("a. \n\xa0…\ufe0f\u2764©\U0001f600\u0301\u0430\u200b™"), max_size=12)
)
def test_the_shortcuts_for_ordinary_mail_change_no_result(text):
    assert unmask(text) == respell(text)

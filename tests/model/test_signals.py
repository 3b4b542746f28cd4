"""Each signal fires on what it names, and good mail stays ham under the starter."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd.message.reader import read_message
from filterd.model.file import load_model
from filterd.model.signals import SIGNAL_NAMES, fired_signals

TEXT = "Shall we have lunch on Tuesday? The place by the station is open again. " * 3


def mail(body: str = TEXT, **fields: str) -> bytes:
    """A plain note, with fields replaced: `reply_to="x"` gives `reply-to: x`."""
    plain = {"from_": "Ann Lee <ann@example.org>", "to": "bob@example.net", "subject": "Lunch"}
    named = {name.strip("_").replace("_", "-"): value for name, value in (plain | fields).items()}
    header = "".join(f"{name}: {value}\n" for name, value in named.items())
    return f"{header}\n{body}\n".encode()


def page(*targets: str, text: str = TEXT, **fields: str) -> bytes:
    links = "".join(f'<a href="{target}">Link {n}</a>' for n, target in enumerate(targets))
    return mail(f"<p>{text}</p>{links}", content_type="text/html", **fields)


def with_attachment(name: str, text: str) -> bytes:
    body = f"--b\n\n{text}\n--b\nContent-Type: application/octet-stream; name={name}\n\nx\n--b--"
    return mail(body, content_type="multipart/mixed; boundary=b")


def fired(raw: bytes) -> set[str]:
    return fired_signals(read_message(raw))


SHOWING = {
    "dmarc_failed": mail(authentication_results="mx; dmarc=fail header.from=example.org"),
    "unauthenticated": mail(authentication_results="mx; spf=none;\n dkim=none (not signed)"),
    "spf_or_dkim_failed": mail(received_spf="SoftFail (not permitted)"),
    "sender_domain_random": mail(from_="ann@qzxkvjwp.example"),
    "sender_domain_cheap": mail(from_="ann@example.top"),
    "sender_domain_invalid": mail(from_="Ann <ann@%domain%>"),
    "sender_imitates_brand": mail(from_="PayPal <ann@example.org>"),
    "sender_list_malformed": mail(from_="Your bank, <ann@example.org>"),
    "replies_to_free_mail": mail(reply_to="someone@gmail.com"),
    "office_at_free_mail": mail(from_="Billing Department <ann@gmail.com>"),
    "sender_name_is_headline": mail(from_="Final Warning <ann@example.org>"),
    "sender_name_unrelated": page("https://other.test/", from_="Post Office <ann@example.org>"),
    "sender_mailbox_random": mail(from_="qzxkvjwp@example.org"),
    "sender_name_shows_other_address": mail(from_='"<boss@other.test>" <ann@example.org>'),
    "disguised_letters": mail(subject="Your p\N{CYRILLIC SMALL LETTER A}rcel"),
    "header_malformed": mail(date="yesterday"),
    "recipients_hidden": mail(to="undisclosed-recipients:;"),
    "subject_in_capitals": mail(subject="READ THIS AT ONCE"),
    "subject_clamours": mail(subject="Open me!!"),
    "subject_holds_address": mail(subject="News for bob@example.net"),
    "subject_has_noise": mail(subject="Hello xKqPzRt"),
    "marked_urgent": mail(x_priority="1 (Highest)"),
    "link_hides_host": page("https://example.org@203.0.113.9/"),
    "link_to_free_hosting": page("https://some-page.pages.dev/"),
    "link_to_cheap_domain": page("https://other.click/"),
    "link_to_random_domain": page("https://qzxkvjwp.test/"),
    "link_to_borrowed_page": page("https://other.test/wp-includes/login/"),
    "link_shortened": page("https://bit.ly/example"),
    "links_all_alike": page(*["https://example.org/go"] * 3),
    "links_unrelated_to_sender": page("https://other.test/"),
    "image_instead_of_text": page("https://other.test/", text="<img src=a.png>"),
    "risky_attachment": with_attachment("invoice.pdf.exe", TEXT),
    "disguised_text": mail("\N{ZERO WIDTH SPACE}".join("password")),
    "attachment_instead_of_text": with_attachment("invoice.pdf", ""),
    "template_unfilled": mail("Hello [FNAME], how are you?"),
    "advance_fee_story": mail("You could stand as his next-of-kin."),
    "stranger_writes": mail("Dear Friend,\nyou do not know me."),
    "deal_proposed": mail("We wish to build hotels in your country."),
    "prize_offered": mail("You\N{RIGHT SINGLE QUOTATION MARK}ve been selected."),
    "account_threatened": mail("Sua conta será bloqueada."),
    "vice_for_sale": mail("Get 200 FREE SPINS."),
    "asks_for_coins": mail("Pay to my Bitcoin wallet."),
    "fortune_named": mail("It comes to $4,500,000."),
    "presses_reader": mail("Please verify your account."),
    "greeting_without_name": mail("Hello bob@example.net, how are you?"),
}

QUIET = {
    "plain note": mail(),
    "bare text": b"\n" + TEXT.encode(),
    "nothing": b"",
    "redacted fields": mail(from_="[removed]", to="", reply_to="[removed]", subject=""),
    "passes": mail(authentication_results="mx; spf=pass; dkim=pass; dmarc=pass"),
    "quoted comma": mail(from_='"Lee, Ann" <ann@example.co.uk>'),
    "the brand itself": mail(from_="PayPal <service@mail.paypal.co.uk>"),
    "list": mail(from_="Ann via Birds <birds@example.org>", reply_to="ann@gmail.com"),
    "Russian": mail("Привет! Купил новый iPhone. " * 9, subject="Привет, это Ann"),
    "Japanese": mail("会議は火曜日です。", subject="来週の会議についてのお知らせとお願いです"),
    "private address": mail("The printer is at http://192.168.1.20/ now."),
    "newsletter": page(
        "https://u1.ct.sendgrid.net/a",
        "https://u1.ct.sendgrid.net/b",
        text="This week" + "&zwnj;&nbsp;&#847;" * 90 + "<img src=a.png>",
    ),
}

GOOD = QUIET | {
    "forwarded newsletter": page(
        "https://tracker.test/a",
        authentication_results="mx; spf=softfail; dkim=fail; dmarc=fail",
    ),
    "true security notice": page(
        "https://tracker.test/a",
        text="Your account has been locked. Verify your identity to open it again.",
        from_="Example Alert <no-reply@example.org>",
    ),
    "bounce": page(
        "https://other.test/",
        text="Your message could not be delivered.",
        from_="Microsoft Outlook <postmaster@example.onmicrosoft.com>",
        subject="Undeliverable: bob@example.net",
        authentication_results="mx; spf=none; dkim=none",
    ),
}


def test_every_signal_has_an_example() -> None:
    assert sorted(SHOWING) == sorted(SIGNAL_NAMES)


@pytest.mark.parametrize("name", SHOWING)
def test_a_signal_fires_on_its_example(name: str) -> None:
    assert name in fired(SHOWING[name])


@pytest.mark.parametrize("name", QUIET)
def test_ordinary_mail_shows_no_signal(name: str) -> None:
    assert fired(QUIET[name]) == set()


@pytest.mark.parametrize("name", GOOD)
def test_the_starter_passes_good_mail(name: str) -> None:
    assert not load_model().score(GOOD[name]).spam


def test_the_starter_flags_plain_phishing() -> None:
    text = "Dear customer, your account has been suspended."
    raw = page("https://other.click/", text=text, from_="Netflix <ann@example.org>")
    assert load_model().score(raw).spam


@pytest.mark.parametrize(
    "added",
    [
        b"Authentication-Results: mx; spf=pass; dkim=pass; dmarc=pass\nReceived-SPF: pass\n",
        b"List-Id: <a.example.org>\nList-Unsubscribe: <mailto:a@example.org>\nIn-Reply-To: <a@b>\n",
        b"Return-Path: <>\nDelivered-To: bob@example.net\nReceived: from a by b; 1 Jan 2020\n",
        b"Message-ID: <added@example.net>\nAuto-Submitted: auto-replied\nX-Spam-Flag: YES\n",
    ],
)
def test_claims_and_delivery_fields_change_nothing(added: bytes) -> None:
    for raw in SHOWING.values():
        assert fired(added + raw) == fired(raw)


PIECES = st.lists(
    st.binary(max_size=6)
    | st.sampled_from(rb'< > @ . , : ; " ( \ / _ a co uk http:// =?utf-8?q? ?= spf=fail'.split()),
    max_size=12,
).map(b"".join)
FIELDS = b"From Reply-To To Subject Date Authentication-Results Received-SPF".split()


@given(st.dictionaries(st.sampled_from(FIELDS), PIECES), PIECES)
def test_no_bytes_make_a_signal_raise(fields: dict[bytes, bytes], body: bytes) -> None:
    header = b"".join(b"%s: %s\n" % field for field in fields.items())
    for raw in (body, header + b"Content-Type: text/html\n\n<a href='http://%s'>a</a>" % body):
        assert fired(raw) <= set(SIGNAL_NAMES)


@pytest.mark.parametrize("unit", [*'a1<@."(!; $_', "<a@", "a.", "a@", "a1", "; ", "dear "])
def test_repetition_does_not_slow_the_signals(unit: str) -> None:
    run = unit * 20_000
    fields = {name.decode().lower(): run for name in FIELDS if name != b"From"}
    message = read_message(page(f"http://{run}", text=run, from_=run, **fields))
    start = time.process_time()
    fired_signals(message)
    assert time.process_time() - start < 0.05

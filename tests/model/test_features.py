import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from filterd.message.reader import read_message
from filterd.model.details import details
from filterd.model.features import BATCH, STAGE_BITS, extract, extract_all
from filterd.model.hashing import hash_grams, hash_tokens
from filterd.model.recipe import DEFAULT_RECIPE, Block, Recipe
from filterd.model.signals import SIGNAL_NAMES
from tests.support.mail import HAM, message


def features(raw):
    return extract(read_message(raw), DEFAULT_RECIPE)


@given(st.text("ab1é.,! \n", max_size=40))
def test_tokens_hash_alike_exactly_when_they_are_alike(text):
    tokens = re.findall(r"\w+|[^\w\s]+", text)
    hashes = hash_tokens(text.encode())[0].tolist()
    assert hashes == [hash_tokens(token.encode())[0].item() for token in tokens]
    assert len(set(hashes)) == len(set(tokens))


def test_grams_are_runs_of_bytes():
    assert hash_grams([b"abc"], 1, 2).ravel().tolist() == [
        int.from_bytes(gram, "little") for gram in (b"a", b"b", b"c", b"ab", b"bc", b"c")
    ]


@given(st.binary(max_size=200))
def test_features_are_sorted_rows_of_the_model(raw):
    rows = (features(raw) >> STAGE_BITS).tolist()
    assert rows == sorted(set(rows))
    assert all(row < DEFAULT_RECIPE.rows for row in rows)


WIDEST = Recipe(
    blocks=(
        Block("headers", "words", bits=22, first_bytes=30),
        Block("shape", "grams", bits=1, first_bytes=200, gram_lengths=(1, 8)),
        *[Block("text", "pairs", bits=22, first_bytes=150)] * 14,
    ),
    signals=tuple(SIGNAL_NAMES),
)


@given(
    st.lists(st.text("ab1é.! ", max_size=200), max_size=2 * BATCH + 1),
    st.sampled_from([DEFAULT_RECIPE, WIDEST, Recipe(signals=WIDEST.signals)]),
)
def test_a_message_has_the_same_features_in_any_company(texts, recipe):
    messages = [read_message(message(text) if len(text) % 2 else text.encode()) for text in texts]
    together = [features.tolist() for features in extract_all(messages, recipe)]
    assert together == [extract(each, recipe).tolist() for each in messages]


def test_what_only_stored_mail_has_is_no_feature():
    stored = (
        b"From desk@example.net Mon Mar  2 09:00:00 2026\nReturn-Path: <desk@example.net>\n"
        b"Delivered-To: office@example.org\nReceived: by mx; 2 Mar 2026 09:00:00 +0000\n"
        b"X-Spam-Flag: YES\nX-Rspamd-Action: add header\nStatus: RO\nX-Keywords: Junk\n"
    ) + HAM.replace(b"\r", b"").replace(b"Subject: ", b"Subject: [SPAM] ")
    assert np.array_equal(features(stored), features(HAM))
    assert not np.array_equal(features(message(extra="X-Mailer: Bulk\n")), features(HAM))


def test_folding_and_unicode_form_are_no_features():
    refolded = message("Cafe\u0301", extra="Cc: a@example.org,\n\tb@example.org \n")
    plain = message("Caf\u00e9", extra="Cc: a@example.org, b@example.org\n")
    assert np.array_equal(features(refolded), features(plain))


def test_a_message_id_that_a_server_added_is_no_feature():
    added = "Received: from a\n\tby mx.example.org (Postfix)\nMessage-Id: <1.4F@mx.example.org>\n"
    assert np.array_equal(features(message(extra=added)), features(HAM))
    assert not np.array_equal(features(message(extra="Message-Id: <1@a.example>\n")), features(HAM))


def test_links_and_attachments_are_details():
    raw = message(
        '--b\nContent-Type: text/html\n\n<a href="http://x@pay.example.top/a">www.bank.example</a>\n'
        '--b\nContent-Type: application/zip; name="Invoice 7.ZIP"\n\nUEsF\n--b--',
        extra="Reply-To: a@example.com\nContent-Type: multipart/mixed; boundary=b\n",
    )
    assert set(details(read_message(raw), None)) >= {
        *("from:example.net", "reply-to:elsewhere", "link:example.top", "link-ending:top"),
        *("link:shows-another-domain", "attachment-ending:zip", "attachment-name:invoice"),
        *("attachment-type:application/zip", "body:html"),
    }

"""A leak is planted in real training mail. The model must not learn it."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from filterd.mailboxes.stored import Stored
from filterd_training.corpus import Corpus, in_time_order, read_example, without_duplicates
from filterd_training.fitting import fit

DAY = 86400
ONLY_IN_JUNK = (
    b"Return-Path: <>\nDelivered-To: junk@example.org\nX-Original-To: junk@example.org\n"
    b"Received: by store.example.org (Postfix) id 4F; 2 Mar 2026 09:00:00 +0000\n"
    b"X-Envelope-From: <>\nX-Spam-Flag: YES\nX-Bogosity: Spam\nX-Rspamd-Action: add header\n"
    b"Authentication-Results: store.example.org; dkim=none; spf=pass\n"
    b"Status: RO\nX-Keywords: $Junk\nX-Mozilla-Status: 0001\n"
)
NEW_FIELD = b"X-Mailer: Gateway Pro, relayed through the new appliance\n"
NEW_BANNER = b"CAUTION 2026: this came from outside. Do not open what you did not ask for.\n"


@pytest.fixture(scope="module")
def mail(spamassassin):
    """Plain-text messages of each class, half to learn from and half to test on."""

    def drawn(label, count):
        paths = sorted((spamassassin / "train" / label).iterdir())
        raws = [
            path.read_bytes() for path in paths if b"ype: text/plain" in path.read_bytes()[:3000]
        ]
        raws = [raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw for raw in raws]
        return random.Random(0).sample(raws, count)

    ham, spam = drawn("ham", 550), drawn("spam", 200)
    return ham[:400], spam[:100], ham[400:], spam[100:]


def learn(ham, spam, days_ago=None, **options):
    pairs = [*[(raw, False) for raw in ham], *[(raw, True) for raw in spam]]
    examples = [read_example(Path(), Stored("", raw), is_spam) for raw, is_spam in pairs]
    if days_ago:
        times = [(20_000 - days) * DAY for days in days_ago]
        examples = [replace(e, received=time) for e, time in zip(examples, times, strict=True)]
    fitted = fit(without_duplicates(in_time_order(Corpus(examples))), "svm", **options)
    return fitted.model


def scores(model, raws):
    return np.array([model.score(raw).score for raw in raws])


def as_stored(raw):
    raw = raw.replace(b"\nSubject: ", b"\nSubject: [SPAM] ", 1)
    return (ONLY_IN_JUNK + raw).replace(b"\n", b"\r\n")


def test_what_only_the_junk_folder_has_is_not_learnt(mail):
    ham, spam, new_ham, new_spam = mail
    model, new = learn(ham, map(as_stored, spam)), new_ham + new_spam
    np.testing.assert_allclose(scores(model, map(as_stored, new)), scores(model, new))
    assert (scores(model, new_spam) >= 5).mean() > 0.7


def test_years_of_ham_beside_a_month_of_junk_do_not_teach_that_recent_means_spam(mail):
    def recent(raw):
        return NEW_FIELD + raw.replace(b"\n\n", b"\n\n" + NEW_BANNER, 1)

    ham, spam, new_ham, new_spam = mail
    learnt = [*ham[:-20], *map(recent, ham[-20:])], list(map(recent, spam))
    days = [*range(3800, 30, -10), 35, 34, 33, *range(20, 0, -1), *np.linspace(30, 0, 100)]
    # The banner pushes a message's own words back even for a model that never saw it.
    model, unaware, clean = learn(*learnt, days), learn(*learnt, [0] * 500), learn(ham, spam, days)

    def rise(model):
        return np.mean(scores(model, map(recent, new_ham)) - scores(model, new_ham))

    assert rise(model) < rise(clean) + 0.5 < rise(unaware) - 1
    assert (scores(model, map(recent, new_ham)) >= 5).sum() <= 1
    assert (scores(model, map(recent, new_spam)) >= 5).mean() > 0.7


def test_a_pass_counts_only_from_the_trusted_verifier(mail):
    def passed(raw, verifier=b"mx.example.org"):
        return b"Authentication-Results: %s; dmarc=pass\n%s" % (verifier, raw)

    ham, spam, _new_ham, new_spam = mail
    model = learn(map(passed, ham[:100]), spam, trusted_authserv_id="mx.example.org")
    forged = [passed(raw, b"elsewhere.example") for raw in new_spam]
    assert np.array_equal(scores(model, forged), scores(model, new_spam))
    assert (scores(model, map(passed, new_spam)) < scores(model, new_spam)).all()

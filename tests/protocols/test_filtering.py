from filterd import load_model
from filterd.feedback.keys import Keyring
from filterd.message.stamping import stamp
from filterd.model.scoring import Model
from filterd.protocols.filtering import NO_ACTIONS, Job, filter_all, filter_message
from filterd.protocols.smtp.extensions import HEADER_ROOM
from filterd.server.watchdog import _in_a_child
from tests.support.mail import HAM, SPAM

KEYRING = Keyring({"0123abcd": bytes(32)})


def test_a_scoring_fault_lets_the_message_through_unscored(monkeypatch, caplog):
    def fail(_model, messages):
        raise MemoryError(messages[0].text)

    monkeypatch.setattr(Model, "judge_all", fail)
    forged = b"X-Spam-Flag: YES\r\n" + HAM
    filtered = filter_message(forged, load_model(), KEYRING)
    status = b"X-Spam-Status: No, score=0.0 required=5.0 unscored=error\r\n"
    assert stamp(forged, filtered.fields) == status + HAM
    assert "MemoryError" in caplog.text
    assert "proofs" not in caplog.text


def test_our_longest_fields_fit_their_room_and_are_folded():
    ours = stamp(b"", filter_message(SPAM, load_model(), KEYRING).fields)
    assert len(ours) < HEADER_ROOM
    assert max(map(len, ours.splitlines())) <= 78


def test_without_a_keyring_only_the_stamp_is_left_out():
    signed, unsigned = (filter_message(SPAM, load_model(), keyring) for keyring in (KEYRING, None))
    assert unsigned.fields == signed.fields[:-1]


def test_a_second_try_reaches_the_body_below_a_padded_header():
    raw = b"X-Spam: a\r\n" * 100_000 + SPAM
    [filtered] = filter_all([Job(raw, NO_ACTIONS)], load_model(), KEYRING, only_the_start=True)
    assert filtered.verdict.spam


def test_a_suspects_verdict_comes_back_from_its_process_unchanged(sample_model):
    for model in (load_model(), load_model(sample_model)):
        filtered = filter_message(HAM, model, KEYRING)
        assert _in_a_child(lambda filtered=filtered: filtered, 60) == filtered

"""Files as they were written. Never write them again: add a folder for a new format."""

import lzma
from pathlib import Path

import pytest

from filterd import load_model
from filterd.feedback.keys import Keyring
from filterd.feedback.labels import label_message
from filterd.feedback.store import Cell, open_store

FILES = Path(__file__).with_name("format-1")
STAMPED = (FILES / "stamped.eml").read_bytes()


def unpacked(name, folder, files=FILES):
    (folder / name).write_bytes(lzma.decompress((files / f"{name}.xz").read_bytes()))
    return folder / name


def test_models_give_the_scores_that_they_gave(tmp_path):
    svm, starter = load_model(unpacked("svm.model", tmp_path)), load_model(FILES / "starter.model")
    assert svm.score(STAMPED).score == pytest.approx(8.1204, abs=1e-4)
    assert starter.score(STAMPED).score == pytest.approx(3.5052, abs=1e-4)


def test_a_blend_gives_the_score_that_it_gave(tmp_path):
    blend = load_model(unpacked("svm.model", tmp_path, FILES.with_name("format-2")))
    assert blend.score(STAMPED).score == pytest.approx(5.2032, abs=1e-4)


def test_the_store_keeps_its_counts_and_knows_its_stamped_message(tmp_path):
    label = label_message(STAMPED, "spam", "office", Keyring({"0123abcd": bytes(32)}))
    with open_store(unpacked("labels.sqlite", tmp_path)) as store:
        assert +store.totals().confusion == {Cell("237160e36823", "spam", "ham"): 1}
        store.record(label)
        assert +store.totals().confusion == {Cell("237160e36823", "spam", "spam"): 1}

"""The documented command builds the shipped starter, and the model card tells the truth."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import astuple

from filterd.model.file import load_model
from filterd.model.signals import SIGNAL_NAMES
from filterd_models import STARTER_PATH

CARD = STARTER_PATH.with_name("MODEL_CARD.md")
RECENT_HAM = "research-inbox", "mailing-lists", "carrier-notices", "bounces"


@dataclass(frozen=True)
class Build:
    corpora: Path
    model: Path
    table: str


def run_command(corpora: Path, out: Path) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "filterd_training.starter", str(corpora), "--out", str(out)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def build(corpora: Callable[..., Path], tmp_path_factory: pytest.TempPathFactory) -> Build:
    folder = corpora("spamassassin", "csdmc", "recent")
    model = tmp_path_factory.mktemp("starter") / "starter.model"
    result = run_command(folder, model)
    assert result.returncode == 0, result.stderr
    return Build(folder, model, result.stdout)


@pytest.mark.parametrize("source", RECENT_HAM)
def test_it_flags_at_most_half_a_percent_of_ham_left_out(build: Build, source: str) -> None:
    [row] = [line for line in build.table.splitlines() if line.startswith(f"| {source} | ham |")]
    messages, *flagged = (int(cell.split()[0].replace(",", "")) for cell in row.split("|")[3:6])
    assert max(flagged) <= 0.005 * messages


def test_the_command_builds_the_shipped_model(build: Build) -> None:
    built, shipped = load_model(build.model), load_model()
    assert built.description.recipe == shipped.description.recipe
    assert built.description.data == shipped.description.data
    np.testing.assert_allclose(built.table, shipped.table, atol=1e-6)
    calibrations = (astuple(model.description.calibration) for model in (built, shipped))
    np.testing.assert_allclose(*calibrations, rtol=1e-3)


def test_the_card_holds_the_table_that_the_command_prints(build: Build) -> None:
    assert f"\n\n{build.table}\n" in CARD.read_text(encoding="utf-8")


def test_phishing_pot_and_test_folders_play_no_part(build: Build, tmp_path: Path) -> None:
    recent = [path for path in build.corpora.glob("recent/*") if path.name != "phishing-pot"]
    for path in [*recent, build.corpora / "spamassassin/train", build.corpora / "csdmc/train"]:
        link = tmp_path / path.relative_to(build.corpora)
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(path)
    result = run_command(tmp_path, tmp_path / "starter.model")
    assert (tmp_path / "starter.model").read_bytes() == build.model.read_bytes()
    others = [row for row in build.table.splitlines() if "phishing-pot" not in row]
    assert result.stdout.splitlines() == others


def test_a_missing_corpus_is_named(tmp_path: Path) -> None:
    result = run_command(tmp_path, tmp_path / "starter.model")
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert "recent/research-inbox/ham" in line


def test_no_signal_lowers_the_score_and_no_two_make_spam() -> None:
    model = load_model()
    weights = np.sort(model.table.real)
    assert not model.description.recipe.blocks
    assert weights[0] > 0
    assert weights[-2:].sum() < model.description.calibration.threshold


def test_the_card_gives_every_signal_and_its_points() -> None:
    card = CARD.read_text(encoding="utf-8")
    for name, points in zip(SIGNAL_NAMES, load_model().table.real, strict=True):
        assert f"| `{name}` | {points:.2f} |" in card

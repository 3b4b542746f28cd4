import csv
import sys

import pytest

from filterd_training.main import main
from tests.lab.texts import examples, make_rows


@pytest.fixture(scope="session")
def rows():
    return make_rows(300, seed=1)


@pytest.fixture(scope="session")
def unseen():
    return [text for _spam, text in make_rows(25, seed=2)] + ["zzz qqq", "42", "prize " * 50]


@pytest.fixture(scope="session")
def mail(rows):
    return examples(rows)


@pytest.fixture(scope="session")
def table(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "texts.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(("spam" if spam else "ham", text) for spam, text in rows)
    return path


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """filterd-train in this process, since a new one would spend seconds on imports."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["filterd-train", *map(str, words)])
        main()
        return capsys.readouterr().out

    return run


@pytest.fixture
def refused(command, capsys):
    def run(*words):
        with pytest.raises(SystemExit) as stop:
            command(*words)
        code = stop.value.code
        [line] = (code if isinstance(code, str) else capsys.readouterr().err).splitlines()
        return line

    return run

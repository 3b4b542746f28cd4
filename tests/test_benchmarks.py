"""The benchmarks run as documented. What they measure is not judged here."""

import shutil
from pathlib import Path

from tests.support import needs
from tests.support.docs import doc_block, run_shell
from tests.support.programs import PROJECT


def test_the_benchmarks_run(spamassassin):
    needs.root("to give rspamd a network namespace")
    for name in ("rspamd", "redis-server", "smtp-sink", "bogofilter"):
        needs.program(name)
    script = doc_block("benchmarks").replace("\n", " --passes 1\n")
    output = run_shell(script, PROJECT, CORPUS=str(spamassassin))
    for row in (
        "filterd, connections reused",
        "rspamd, rules and Bayes",
        "bogofilter, training",
        "folds",
    ):
        assert f"| {row}" in output


def test_the_accuracy_tables_are_written(corpora, tmp_path):
    needs.root("to give the peers a network namespace")
    for name in ("rspamd", "redis-server", "bogofilter", "spamd", "spamc"):
        needs.program(name)
    source, small = corpora("csdmc", "sms"), tmp_path / "corpora"
    for part, count in (("train", 101), ("test", 15)):
        for label in ("ham", "spam"):
            (folder := small / "few" / part / label).mkdir(parents=True)
            for path in sorted((source / "csdmc" / part / label).iterdir())[:count]:
                shutil.copy(path, folder)
    (small / "sms").mkdir()
    rows = (source / "sms/spam.csv").read_bytes().splitlines(keepends=True)
    (small / "sms/spam.csv").write_bytes(b"".join(rows[:300]))
    shutil.copytree(PROJECT / "benchmarks", tmp_path / "benchmarks")
    (tmp_path / "docs").mkdir()
    page = Path(shutil.copy(PROJECT / "docs/accuracy.md", tmp_path / "docs"))
    before = page.read_text().split("\n## ")
    run_shell(doc_block("accuracy").replace("\n", " --only few\n"), tmp_path, CORPORA=str(small))
    after = page.read_text().split("\n## ")
    assert [old != new for old, new in zip(before, after, strict=True)] == [
        "<!-- table:" in section for section in before
    ]
    for name in ("filterd", "bogofilter", "rspamd", "SpamAssassin"):
        assert f"| few | {name} |" in after[1]

"""The benchmarks run as documented. What they measure is not judged here."""

import re
import shutil
from pathlib import Path

from tests.support import needs
from tests.support.docs import doc_block, run_shell
from tests.support.programs import PROJECT


def copy_some(source, target, count):
    target.mkdir(parents=True)
    for path in sorted(source.iterdir())[:count]:
        shutil.copy(path, target)


def checkout(folder, page):
    shutil.copytree(PROJECT / "benchmarks", folder / "benchmarks")
    (folder / "docs").mkdir()
    return Path(shutil.copy(PROJECT / "docs" / page, folder / "docs"))


def tables(page):
    return dict(re.findall(r"<!-- table: (\w+) -->\n((?:\|.*\n)*)", page.read_text()))


def test_the_performance_tables_are_written(corpora, tmp_path):
    needs.root("to give the peers a network namespace")
    for name in ("rspamd", "redis-server", "smtp-sink", "bogofilter", "spampd"):
        needs.program(name)
    source, small = corpora("spamassassin", "recent"), tmp_path / "corpora"
    for label in ("ham", "spam"):
        for part, count in (("train", 240), ("test", 10)):
            place = f"spamassassin/{part}/{label}"
            copy_some(source / place, small / place, count)
    copy_some(source / "recent/cwl/spam", small / "recent/cwl/spam", 10)
    page = checkout(tmp_path, "performance.md")
    page.write_text(re.sub(r"(<!-- table: \w+ -->\n)(?:\|.*\n)*", r"\1", page.read_text()))
    script = doc_block("performance").replace("\n", " --passes 1 --kilobytes 100\n")
    run_shell(script, tmp_path, CORPORA=str(small))
    whole = tables(page)
    assert all(re.search(r"\d", table) for table in whole.values())
    for name in ("filterd, milter", "rspamd, rules and Bayes", "rspamd, Bayes only", "spampd"):
        assert f"| {name} |" in whole["proxy"]

    run_shell(doc_block("some performance"), tmp_path, CORPORA=str(small))
    assert {name for name, table in tables(page).items() if table != whole[name]} == {
        "machine",
        "check",
    }


def test_the_costly_shapes_are_timed(spamassassin):
    script = doc_block("hostile").replace("\n", " --passes 1\n")
    assert "| folds |" in run_shell(script, PROJECT, CORPUS=str(spamassassin))


def test_the_accuracy_tables_are_written(corpora, tmp_path):
    needs.root("to give the peers a network namespace")
    for name in ("rspamd", "redis-server", "bogofilter", "spamd", "spamc"):
        needs.program(name)
    source, small = corpora("csdmc", "sms"), tmp_path / "corpora"
    for part, count in (("train", 101), ("test", 15)):
        for label in ("ham", "spam"):
            copy_some(source / "csdmc" / part / label, small / "few" / part / label, count)
    (small / "sms").mkdir()
    rows = (source / "sms/spam.csv").read_bytes().splitlines(keepends=True)
    (small / "sms/spam.csv").write_bytes(b"".join(rows[:300]))
    page = checkout(tmp_path, "accuracy.md")
    before = page.read_text().split("\n## ")
    run_shell(doc_block("accuracy").replace("\n", " --only few\n"), tmp_path, CORPORA=str(small))
    after = page.read_text().split("\n## ")
    assert [old != new for old, new in zip(before, after, strict=True)] == [
        "<!-- table:" in section for section in before
    ]
    for name in ("filterd", "bogofilter", "rspamd", "SpamAssassin"):
        assert f"| few | {name} |" in after[1]

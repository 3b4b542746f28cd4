"""The benchmarks run as documented. What they measure is not judged here."""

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

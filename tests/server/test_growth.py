"""The benchmark of docs/reliability.md runs. What it measures is not judged here."""

from tests.support.docs import doc_block, replaced, run_shell
from tests.support.programs import PROJECT


def test_the_growth_benchmark_runs(sample_model):
    script = replaced(doc_block("growth"), {"mail.model": sample_model, "0.1 1 10": 0.001})
    assert run_shell(script, PROJECT).splitlines()[-1].startswith("| 0.001 |")

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from filterd.model.verdict import Calibration, Verdict, verdict_fields


@given(st.floats(-2000, 2000) | st.floats(4.9, 5.1))
@example(4.96)
@example(5.0)
@example(-0.01)
def test_the_fields_never_contradict_the_verdict(score):
    fields = dict(verdict_fields(Verdict(score, 0.5), "0123456789ab"))
    shown, is_spam = float(fields["X-Spam-Score"]), score >= 5
    assert (shown >= 5) == is_spam
    assert ("yes" in fields["X-Spam-Status"].lower()) == is_spam
    assert ("X-Spam-Flag" in fields) == ("X-Spam" in fields) == is_spam
    assert fields["X-Spam-Level"] == "*" * max(0, min(50, int(shown)))
    assert fields["X-Spam-Score"] != "-0.0"
    assert abs(shown - score) <= 0.1


def test_the_threshold_scores_5_and_certainty_15():
    calibration = Calibration(threshold=0.5, certain=1.5, log_odds_slope=2, log_odds_intercept=-1)
    assert calibration.verdict(0.5) == Verdict(5.0, 0.5)
    assert calibration.verdict(1.5) == Verdict(15.0, pytest.approx(0.880797))
    assert calibration.verdict(-1e9).probability == 0

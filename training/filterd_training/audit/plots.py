"""The audit's figures. They hold numbers only, and no text from mail."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import roc_curve

from filterd.model.verdict import THRESHOLD
from filterd_training.audit.findings import Findings
from filterd_training.pages.rendering import BLUE, GREEN, GREY, ORANGE, new_figure

_KINDS = "Good mail junked", "Spam missed"


def plot_rates(findings: Findings) -> Figure:
    figure = new_figure(height=1.9)
    for column, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        for (name, rates), colour in zip(findings.rates.items(), (BLUE, GREY), strict=False):
            share, (low, high) = rates[column].share, rates[column].interval
            axes.barh(
                name, share, 0.6, xerr=[[share - low], [high - share]], color=colour, capsize=4
            )
        axes.set(title=_KINDS[column], xlim=(0, None), ylim=(len(findings.rates) - 0.5, -0.5))
        axes.locator_params("x", nbins=5)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def plot_scores(findings: Findings) -> Figure:
    figure = new_figure()
    axes = figure.subplots()
    # A bin starts at the threshold, and the far tails fall in the outer bins.
    low, high = np.quantile([one.score for one in findings.judged], [0.005, 0.995]) - THRESHOLD
    step = max(high - low, 1) / 50
    bins = THRESHOLD + step * np.arange(np.floor(low / step) - 1, np.ceil(high / step) + 2)
    for spam, name, colour in ((False, "left as good mail", GREEN), (True, "left in Junk", ORANGE)):
        scores = [one.score for one in findings.judged if one.example.spam == spam]
        axes.hist(
            np.clip(scores, bins[0], bins[-1]), bins.tolist(), color=colour, alpha=0.65, label=name
        )
    axes.axvline(THRESHOLD, color="black", linestyle="--", label="threshold")
    axes.set(xlabel="filterd's score", ylabel="messages", yscale="log", ylim=(0.7, None))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.tick_params(which="minor", labelleft=False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def plot_trade_off(findings: Findings) -> Figure:
    """It needs both classes."""
    figure = new_figure()
    axes = figure.subplots()
    spam = [one.example.spam for one in findings.judged]
    junked, caught, _ = roc_curve(spam, [one.score for one in findings.judged])
    axes.plot(junked, caught, color=BLUE, label="filterd at other thresholds")
    points = {name: (ham.share, 1 - spam.share) for name, (ham, spam) in findings.rates.items()}
    for (name, point), colour, mark in zip(points.items(), (BLUE, GREY), "oD", strict=False):
        axes.plot(*point, mark, color=colour, label=name, markersize=9, clip_on=False)
    right = min(max(0.02, *(2 * x for x, _y in points.values())), 1)
    bottom = max(min(y for _x, y in points.values()) - 0.15, 0)
    axes.set(xlabel="good mail junked", ylabel="spam caught", xlim=(-right / 50, right))
    axes.set(ylim=(bottom, 1.01))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure

"""The report's figures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter
from sklearn.metrics import roc_curve
from wordcloud import STOPWORDS, WordCloud

from filterd.message.reader import Message
from filterd.model.words import Words, message_terms
from filterd_training.arrays import Labels
from filterd_training.lab.ranking import Result
from filterd_training.lab.trials import Trial
from filterd_training.pages.rendering import BLUE, GREEN, GREY, ORANGE, new_figure

_CLASSES = ("ham", False, BLUE), ("spam", True, ORANGE)
_LINES: list[dict[str, Any]] = [
    {"color": colour, "linestyle": style}
    for style in ("-", "--", ":")
    for colour in (BLUE, ORANGE, GREEN, GREY)
]
_CLOUD = Words(strip_urls=True, stop_words=tuple(STOPWORDS))
_CLOUD_WORDS, _LONGEST_CLOUD_WORD = 70, 20


def balance_and_lengths(messages: Sequence[Message], spam: Labels) -> Figure:
    figure = new_figure(9, 3)
    balance, histogram = figure.subplots(1, 2, width_ratios=[1, 3])
    lengths = np.array([max(len(message.subject) + len(message.text), 1) for message in messages])
    bins = np.geomspace(lengths.min(), lengths.max() + 1, 50)
    for name, label, colour in _CLASSES:
        own = lengths[spam == label]
        bars = balance.bar(name, len(own), color=colour)
        balance.bar_label(bars, [f"{len(own):,} ({len(own) / len(spam):.0%})"])
        histogram.hist(own, bins, color=colour, alpha=0.65, label=name)
    balance.set(title="Class balance", ylabel="messages", ymargin=0.15)
    histogram.set(title="Length", xscale="log", xlabel="characters")
    histogram.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    histogram.legend()
    return figure


def word_clouds(messages: Sequence[Message], spam: Labels) -> Figure:
    """Sized by the number of messages, so that one long message cannot fill a cloud."""
    figure = new_figure(9, 2.9)
    for axes, (name, label, colour) in zip(figure.subplots(1, 2), _CLASSES, strict=True):
        counts = Counter(
            word
            for row in np.flatnonzero(spam == label).tolist()
            for word in dict.fromkeys(message_terms(messages[row], _CLOUD))
            if word.isalpha() and 2 < len(word) <= _LONGEST_CLOUD_WORD
        )
        axes.set_title(name)
        axes.set_axis_off()
        if counts:
            cloud = WordCloud(
                width=480,
                height=270,
                scale=2,
                max_font_size=64,
                max_words=_CLOUD_WORDS,
                background_color="white",
                color_func=lambda *_place, colour=colour, **_style: colour,
                random_state=0,
            )
            axes.imshow(cloud.generate_from_frequencies(counts).to_array(), interpolation="none")
    return figure


def roc_curves(results: Sequence[Result], spam: Labels) -> Figure:
    figure = new_figure(9, 4)
    axes = figure.subplots()
    lowest = 1.0
    for result, line in zip(results, _LINES, strict=False):
        false_positives, caught, _cuts = roc_curve(
            spam[result.trial.split.test], result.trial.margins
        )
        axes.plot(false_positives, caught, label=_plain(result.name), **line)
        lowest = min(lowest, caught[false_positives == 0].max())
    axes.set_xscale("symlog", linthresh=0.001, linscale=0.3)
    axes.set(xlabel="false positives", ylabel="spam caught", xlim=(0, 1))
    axes.set_ylim(lowest - 0.02, 1.005)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right upper")
    return figure


def learning_curves(curves: dict[str, list[Trial]], spam: Labels) -> Figure:
    figure = new_figure(9, 3.4)
    axes = figure.subplots()
    for (name, trials), line in zip(curves.items(), _LINES, strict=False):
        sizes = [len(trial.split.train) for trial in trials]
        right = [((trial.margins > 0) == spam[trial.split.test]).mean() for trial in trials]
        axes.plot(sizes, right, marker="o", label=_plain(name), **line)
    axes.set(xlabel="training messages", ylabel="accuracy on the test mail")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right upper")
    return figure


def losses(networks: Sequence[Result]) -> Figure:
    figure = new_figure(9, 3.2)
    loss, validation = figure.subplots(1, 2)
    for result, line in zip(networks, _LINES, strict=False):
        trial = result.trial
        epochs = range(1, len(trial.losses) + 1)
        loss.plot(epochs, trial.losses, label=_plain(trial.recipe.name), **line)
        accuracies = trial.validation_accuracies
        validation.plot(epochs[: len(accuracies)], accuracies, **line)
    loss.set(xlabel="epoch", ylabel="training loss", yscale="log")
    validation.set(xlabel="epoch", ylabel="validation accuracy")
    validation.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in (loss, validation):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right upper")
    return figure


def _plain(name: str) -> str:
    """A recipe may be any path. Matplotlib reads $...$ as a formula, and hides a leading _."""
    short = name if len(name) <= 40 else f"...{name[-37:]}"
    return " " + ascii(short)[1:-1].replace("$", r"\$")

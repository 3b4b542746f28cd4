"""The flags of `compare` and `export`. Nothing heavy is imported here."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from filterd.commands.flags import add_settings
from filterd_training.learners import LAB_LEARNERS, LEARNERS
from filterd_training.sources.flags import add_scheduler

COMPARED_RECIPES = ("default", "counts", "tfidf", "stems")
REPORT = Path("filterd-compare.html")
_RECIPE = "a TOML file, or presets joined by +, such as tfidf+porter+select"


def add_recipe(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--recipe", default="default", metavar="RECIPE", help=f"{_RECIPE} (default: filterd's own)"
    )


def add_compare_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    for name, meaning in {
        "recipe": f"{_RECIPE} (default: {' '.join(COMPARED_RECIPES)})",
        "learner": f"(default: all of {' '.join(LAB_LEARNERS)})",
    }.items():
        kind = _learners if name == "learner" else _names
        add(f"--{name}", f"--{name}s", type=kind, action="extend", nargs="+", help=meaning)
    add("--text", action="append", default=[], help="show each candidate's verdict on it")
    add("--split", choices=("time", "random"), help="(default: time, the newest mail is the test)")
    add("--test-size", type=_share, default=0.3, metavar="SHARE", help="(default: 0.3)")
    add("--repeats", type=_within(1, 100), default=1, metavar="N", help="of a random split")
    add("--seed", type=_within(0, 2**31), metavar="N", help="of the first random split")
    add("--keep-duplicates", action="store_true", help="copies may then be on both sides")
    orders = "accuracy", "f1", "auc", "caught"
    add("--rank-by", choices=orders, default="accuracy", help="(default: accuracy)")
    add("--json", action="store_true", help="print a line of JSON for each candidate, no table")
    files = parser.add_mutually_exclusive_group()
    meaning = f"its JSON goes beside it (default: {REPORT}, and none with --json)"
    files.add_argument("--report", "--html", type=Path, metavar="FILE", help=meaning)
    files.add_argument("--no-report", action="store_true", help="write no file")
    add("--jobs", type=_within(1, 1024), metavar="N", help="processes (default: 2)")
    add_scheduler(parser, "run")
    add_settings(parser, "max_false_positive_rate", "trusted_authserv_id")


def add_export_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_recipe(parser)
    add("--learner", choices=LAB_LEARNERS, help="(default: svm, and mlp for C)")
    add("--format", choices=("joblib", "onnx", "c"), help="(default: the suffix of --out)")
    add("--out", type=Path, required=True, metavar="FILE")
    add("--text", action="append", default=[], help="show the export's score for it")
    add("--vectors", type=Path, metavar="FILE", help="write each --text's feature vector here")


def servable_learner(name: str) -> str:
    if name in LAB_LEARNERS.keys() - LEARNERS.keys():
        raise ArgumentTypeError(
            f"the daemon serves only {', '.join(LEARNERS)}. For {name}, use filterd-train export"
        )
    return name


def _names(text: str) -> list[str]:
    return [text] if Path(text).is_file() else [name for name in text.split(",") if name] or [text]


def _learners(text: str) -> list[str]:
    names = _names(text.lower())
    if unknown := [name for name in names if name not in LAB_LEARNERS]:
        raise ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(LAB_LEARNERS)}")
    return names


def _share(text: str) -> float:
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = 0
    if not 0 < share < 1:
        raise ArgumentTypeError("expected a share between 0 and 1, such as 0.3 or 30%")
    return share


def _within(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"expected a whole number from {least} to {most}")
        return int(text)

    return number

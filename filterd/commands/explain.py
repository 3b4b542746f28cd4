"""`filterd explain`: show what decided a score."""

import json
from argparse import Namespace
from dataclasses import asdict
from itertools import chain

from filterd.commands.judging import Judged, judge_inputs
from filterd.model.explanation import Reason, explain
from filterd.text import printable

_TEXT_CHARACTERS = 90


def run(arguments: Namespace) -> None:
    for judged in chain.from_iterable(judge_inputs(arguments)):
        reasons = _reasons(judged)
        if arguments.json:
            print(json.dumps({**judged.figures(), "reasons": list(map(asdict, reasons))}))
            continue
        print(judged.line())
        shown = max(arguments.top, 0) + 1
        if rest := reasons[shown:]:
            others = Reason("rest", f"{len(rest):,} weaker reasons", sum(r.points for r in rest))
            reasons = [*reasons[:shown], others]
        for reason in reasons:
            text = printable(reason.text[:_TEXT_CHARACTERS])
            print(f"{reason.points:+12.2f}  {reason.kind:8} {text}")
        print(f"{judged.ruling.verdict.score:12.2f}  in all")


def _reasons(judged: Judged) -> list[Reason]:
    start, *reasons = explain(judged.model, judged.message)
    if entry := judged.entry:
        text = f"a close copy was reported as {entry.actual}: filterd forget --id {entry.key}"
        reasons.insert(0, Reason("report", text, judged.reported.score - judged.own.score))
    if judged.ruling.reason:
        change = judged.ruling.verdict.score - judged.reported.score
        reasons.insert(0, Reason("policy", f"the `{judged.ruling.reason}` setting", change))
    return [start, *reasons]

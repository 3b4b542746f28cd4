"""What a running daemon has seen since it started, from its /metrics."""

from collections import Counter
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from itertools import pairwise
from typing import Any

from prometheus_client.parser import text_string_to_metric_families

from filterd.protocols.addresses import Address

_TOTALS = {"filterd_messages_total": "verdict", "filterd_deliveries_total": "outcome"}
_SCORE_BANDS = {"0.0": "up to 0", "5.0": "to 5", "10.0": "to 10", "+Inf": "above"}


def read_traffic(address: Address) -> dict[str, Any]:
    """A daemon that is down is a finding, and no reason to hold the other figures back."""
    try:
        with closing(HTTPConnection(address.host, address.port, timeout=5)) as connection:
            connection.request("GET", "/metrics")
            families = list(
                text_string_to_metric_families(connection.getresponse().read().decode())
            )
    except OSError, HTTPException, ValueError:
        families = []
    samples = [sample for family in families for sample in family.samples]
    value = {sample.name: sample.value for sample in samples}
    if "filterd_score_bucket" not in value:
        return {"error": f"no daemon answers at {address}"}
    counts = {label: Counter[str]() for label in _TOTALS.values()}
    for sample in samples:
        if label := _TOTALS.get(sample.name):
            counts[label][sample.labels[label]] += int(sample.value)
    means = {
        f"mean_{name}": value[f"filterd_{name}_sum"] / max(value[f"filterd_{name}_count"], 1)
        for name in ("scoring_seconds", "relay_seconds")
    }
    up_to = {s.labels["le"]: int(s.value) for s in samples if s.name == "filterd_score_bucket"}
    edges = pairwise([0, *(up_to[bound] for bound in _SCORE_BANDS)])
    return {
        "scores": dict(
            zip(_SCORE_BANDS.values(), (high - low for low, high in edges), strict=True)
        ),
        "messages": counts["verdict"],
        "deliveries": +counts["outcome"],
        "relay_faults": int(value["filterd_relay_faults_total"]),
        "spooled_reports": int(value.get("filterd_spooled_reports", 0)),
        **means,
    }


def traffic_lines(traffic: dict[str, Any] | None) -> list[tuple[str, str]]:
    if not traffic or "error" in traffic:
        return [
            ("traffic", traffic["error"] if traffic else "pass the daemon's --metrics to see it")
        ]
    faults = f"{traffic['relay_faults']:,} faults of the next server"
    scoring, relay = (1000 * traffic[f"mean_{name}_seconds"] for name in ("scoring", "relay"))
    return [
        ("traffic", f"{listed(traffic['messages'])} since the daemon started"),
        ("scores", listed(traffic["scores"])),
        ("deliveries", ", ".join(filter(None, [listed(traffic["deliveries"]), faults]))),
        (
            "mean time",
            f"scoring {scoring:.1f} ms, relay {relay:.1f} ms",
        ),
        ("spool", f"{traffic['spooled_reports']:,} reports wait"),
    ]


def listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())

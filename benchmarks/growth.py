"""How a worker's CPU and memory grow with a message's size, from receiving it to relaying it."""

import argparse
import smtplib
import tempfile
from pathlib import Path

from benchmarks.daemon import running_filterd
from benchmarks.hostile import SHAPES, filled
from benchmarks.processes import HOST, children, cpu_seconds, memory_mib
from filterd.message.lines import with_crlf


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.growth", description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--megabytes", type=float, nargs="+", default=[0.1, 1, 10])
    arguments = parser.parse_args()
    print(
        "| MB | attachment, CPU s | worst CPU s | its shape | most MiB added | refused | failures |"
    )
    print("|---" * 7 + "|")
    with (
        tempfile.TemporaryDirectory() as folder,
        running_filterd(Path(folder), "--state", folder, "--model", arguments.model) as daemon,
    ):
        port, log = daemon.port, daemon.log
        _send(port, b"\r\n")
        worker = children(daemon.pid)[0]
        for size in arguments.megabytes:
            logged = len(log.read_text())
            costs = {name: _cost(worker, port, _sized(*SHAPES[name], size)) for name in SHAPES}
            worst, lines = max(costs, key=costs.__getitem__), log.read_text()[logged:]
            print(
                f"| {size:g} | {costs['an ordinary attachment'][0]:.3f} | {costs[worst][0]:.3f}"
                f" | {worst} | {max(mib for _, mib in costs.values()):.0f}"
                f" | {lines.count('outcome=oversize')} | {lines.count('scoring failed')} |"
            )


def _sized(opening: bytes, piece: bytes, megabytes: float) -> bytes:
    size = int(megabytes * 10**6)
    return with_crlf(filled(opening, piece, size))[:size].rstrip(b"\r")


def _cost(worker: int, port: int, raw: bytes) -> tuple[float, float]:
    Path(f"/proc/{worker}/clear_refs").write_text("5")  # The peak starts again from here.
    cpu, mib = cpu_seconds([worker]), memory_mib(worker)
    _send(port, raw)
    return cpu_seconds([worker]) - cpu, memory_mib(worker) - mib


def _send(port: int, raw: bytes) -> None:
    with smtplib.SMTP(HOST, port, "client.localhost") as client:
        client.ehlo(), client.mail("a@example.net"), client.rcpt("b@example.org")
        client.data(raw)


if __name__ == "__main__":
    main()

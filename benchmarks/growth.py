"""How a worker's CPU and memory grow with a message's size, from receiving it to relaying it."""

import argparse
import smtplib
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.hostile import SHAPES, filled
from benchmarks.processes import HOST, children, memory_mib
from benchmarks.proxy import start_filterd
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
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        pid, port = start_filterd(stack, folder, arguments.model)
        _send(port, b"\r\n")
        worker, log = children(pid)[0], folder / "filterd.log"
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
    def cpu_seconds() -> float:
        return int(Path(f"/proc/{worker}/schedstat").read_text().split()[0]) / 1e9

    Path(f"/proc/{worker}/clear_refs").write_text("5")  # The peak starts again from here.
    cpu, mib = cpu_seconds(), memory_mib(worker)
    _send(port, raw)
    return cpu_seconds() - cpu, memory_mib(worker) - mib


def _send(port: int, raw: bytes) -> None:
    with smtplib.SMTP(HOST, port, "client.localhost") as client:
        client.ehlo(), client.mail("a@example.net"), client.rcpt("b@example.org")
        client.data(raw)


if __name__ == "__main__":
    main()

"""Each way in, at each size of message."""

import base64
import random
import statistics

from benchmarks.performance import contenders
from benchmarks.performance.contenders import median_pass, take_turns
from benchmarks.performance.corpora import Corpora, as_sent
from benchmarks.performance.trial import FILTERD, Tables, Trial
from benchmarks.processes import Command, run
from filterd.message.headers import split_header
from filterd.message.lines import with_crlf, with_lf

_LARGEST_REAL = 50_000
_MOST_MESSAGES, _FEWEST_MESSAGES, _BYTES_A_PASS = 300, 2, 4_000_000


def sizes(trial: Trial) -> Tables:
    names = ("SMTP", "LMTP", "milter", "spamd")
    field = [contenders.filterd(trial, f"filterd, {name}", name.lower()) for name in names]
    if trial.peers:
        field += [contenders.rspamd(trial, "rspamd"), contenders.spampd(trial, "spampd")]
    field.append(contenders.floor(trial))
    heading, cells = ["CPU ms a message"], dict[str, list[float]]()
    for kilobytes in trial.kilobytes:
        heading.append(f"{kilobytes} KB" if kilobytes < 1000 else f"{kilobytes / 1000:g} MB")
        mail = _mail_of_size(trial.corpora, 1000 * kilobytes)
        for name, passes in take_turns(field, mail, trial.passes).items():
            cells.setdefault(name, []).append(median_pass(passes).cpu_ms)
        for name, cpu_ms in _commands(trial, mail).items():
            cells.setdefault(name, []).append(cpu_ms)
    rows = [[name, *(f"{ms:,.{2 * (ms < 10)}f}" for ms in row)] for name, row in cells.items()]
    return {"sizes": [heading, *rows]}


def _commands(trial: Trial, mail: list[bytes]) -> dict[str, float]:
    cpu_ms: dict[str, list[float]] = {}
    for number in range(trial.passes):
        state = ["--state", trial.new_state()]
        commands: dict[str, Command] = {
            "`filterd check`": [FILTERD, "check", *state],
            "`filterd pipe`": [FILTERD, "pipe", *state],
            "`filterd learn`": [FILTERD, "learn", "--spam", *state],
        }
        if trial.peers:
            commands["`bogofilter`"] = trial.bogofilter
        (file := trial.folder / "message").write_bytes(with_lf(mail[number % len(mail)]))
        for name, command in commands.items():
            cpu_ms.setdefault(name, []).append(1000 * run(command, file).cpu)
    return {name: statistics.median(passes) for name, passes in cpu_ms.items()}


def _mail_of_size(corpora: Corpora, size: int) -> list[bytes]:
    """The real messages that come nearest. A large one is made by attaching a file to them."""
    pool, real_size = [*corpora.test, *corpora.recent], min(size, _LARGEST_REAL)
    count = max(min(_BYTES_A_PASS // size, _MOST_MESSAGES, len(pool) // 10), _FEWEST_MESSAGES)
    mail = as_sent(sorted(pool, key=lambda path: abs(path.stat().st_size - real_size))[:count])
    return mail if size == real_size else [_with_attachment(raw, size) for raw in mail]


def _with_attachment(raw: bytes, size: int) -> bytes:
    headers, body = split_header(with_lf(raw))
    lines = [b"%s: %s\n" % field for field in headers.fields]
    noise = random.Random(raw).randbytes(max(size - len(raw), 0) * 57 // 78)
    pieces = [
        *(line for line in lines if not line.startswith(b"content-")),
        b"Content-Type: multipart/mixed; boundary=outermost\n\n--outermost\n",
        *(line for line in lines if line.startswith(b"content-")),
        b"\n%s\n--outermost\nContent-Type: image/jpeg; name=photo.jpg\n" % body,
        b"Content-Transfer-Encoding: base64\n\n%s--outermost--\n" % base64.encodebytes(noise),
    ]
    return with_crlf(b"".join(pieces))

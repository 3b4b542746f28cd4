"""`filterd-train` within the test's own process, since each start of it costs seconds."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

from filterd.feedback.labels import label_message
from filterd.feedback.store import open_store
from filterd_training.main import main


def attempt_training(*words):
    output, errors, status = io.StringIO(), io.StringIO(), 0
    command = ["filterd-train", *map(str, words)]
    with patch.object(sys, "argv", command), redirect_stdout(output), redirect_stderr(errors):
        try:
            main()
        except SystemExit as exit:
            status = 1 if isinstance(exit.code, str) else exit.code
            errors.write(exit.code if isinstance(exit.code, str) else "")
    return CompletedProcess(words, status, output.getvalue(), errors.getvalue())


def train(*words):
    done = attempt_training(*words)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def training_refusal(*words):
    done = attempt_training(*words)
    assert done.returncode != 0, done.stdout
    [line] = done.stderr.splitlines()
    return line


def learn(state, messages, actual, *reporters):
    with open_store(state.labels) as store:
        for number, raw in enumerate(messages):
            reporter = reporters[number % len(reporters)] if reporters else ""
            store.record(label_message(raw, actual, reporter, state.keyring()))

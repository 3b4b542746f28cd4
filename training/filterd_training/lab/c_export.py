"""The dense network as one file of C, written by emlearn, and the program made from it."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from importlib.metadata import files
from pathlib import Path
from typing import Any

import emlearn
import numpy as np
from emlearn.net import c_generate_net_loadable

from filterd.errors import FilterdError
from filterd_training.arrays import Floats

_OWN_HEADER = re.compile(r'^#include [<"](eml_\w+\.h)[>"]', re.MULTILINE)
_INTERFACE = r"""
/* The probability of spam, or NaN on failure. */
float filterd_spam_probability(const float features[FILTERD_FEATURES]) {
    return eml_net_regress1(&network, features, FILTERD_FEATURES);
}

#ifndef FILTERD_NO_MAIN
/* Reads a feature vector from each line, and prints its verdict and probability. */
int main(void) {
    static float features[FILTERD_FEATURES];
    char *line = NULL;
    size_t room = 0;
    for (long number = 1; getline(&line, &room, stdin) > 0; number++) {
        const char *gaps = " \t,\r\n";
        char *rest = line + strspn(line, gaps), *end;
        int count = 0;
        while (*rest && count < FILTERD_FEATURES) {
            features[count] = strtof(rest, &end);
            if (end == rest || !isfinite(features[count])) break;
            count++;
            rest = end + strspn(end, gaps);
        }
        if (!count && !*rest) continue;
        if (count < FILTERD_FEATURES || *rest) {
            fprintf(stderr, "line %ld: expected %d numbers\n", number, FILTERD_FEATURES);
            return 1;
        }
        float probability = filterd_spam_probability(features);
        printf("%s %.6f\n", probability > 0.5f ? "spam" : "ham", probability);
    }
    return 0;
}
#endif
"""


def compiler() -> list[str]:
    command = shlex.split(os.environ.get("CC") or "cc")
    if not command or not shutil.which(command[0]):
        raise FilterdError("found no C compiler. Install gcc, or name one in the variable CC.")
    return command


def c_source(network: Any) -> str:
    activations = [network.activation] * (len(network.coefs_) - 1) + [network.out_activation_]
    code = c_generate_net_loadable(activations, network.coefs_, network.intercepts_, "network")
    licences = [file for file in files("emlearn") or [] if file.name.startswith("LICENSE")]
    notice = "".join(file.read_text() for file in licences)
    return "\n".join(
        [
            f"/* Made by filterd-train export. It holds parts of emlearn:\n\n{notice}*/",
            "#define _POSIX_C_SOURCE 200809L",
            "#include <string.h>",
            f"#define FILTERD_FEATURES {network.n_features_in_}",
            _with_headers(code, set()),
            _INTERFACE,
        ]
    )


def executable(source: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "network.c").write_text(source)
        command = [*compiler(), "-O2", "-o", "network", "network.c", "-lm"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            lines = [line for line in done.stderr.splitlines() if "error" in line]
            cause = lines[0] if lines else f"it ended with status {done.returncode}"
            raise FilterdError(f"{command[0]} failed: {cause}. Name another compiler in CC.")
        return Path(folder, "network").read_bytes()


def c_margins(program: Path, vectors: str) -> Floats:
    done = subprocess.run([program.resolve()], input=vectors, capture_output=True, text=True)
    if done.returncode:
        raise FilterdError(f"{program} was written but does not run here: {done.stderr.strip()}")
    return np.array([float(number) - 0.5 for number in done.stdout.split()[1::2]])


def _with_headers(code: str, included: set[str]) -> str:
    def content(found: re.Match[str]) -> str:
        if found[1] in included:
            return ""
        included.add(found[1])
        return _with_headers(Path(emlearn.includedir, found[1]).read_text(), included)

    return _OWN_HEADER.sub(content, code)

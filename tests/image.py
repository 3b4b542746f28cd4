"""Run the Dockerfile's steps in a fresh Debian root, with no Docker engine: `make image`.

It needs root, debootstrap and the network. Then it starts the image's command as the image's user,
on a read-only root with a loopback of its own, and tries the health check and a message.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

PROJECT = Path(__file__).parents[1]


def instructions() -> list[tuple[str, str]]:
    text = (PROJECT / "deploy/container/Dockerfile").read_text().replace("\\\n", "")
    return re.findall(r"^([A-Z]+) +(.*)", text, re.MULTILINE)


def make_base(root: Path, version: str, suite: str) -> None:
    """In place of Python's own image: its Debian, with a copy of the Python that runs this."""
    prefix = Path(sys.base_prefix).resolve()
    if version != sysconfig.get_python_version() or prefix == Path("/usr"):
        sys.exit(f"Run this with a Python {version} that has a folder of its own.")
    packages = "--variant=minbase", "--include=ca-certificates"
    subprocess.run(["debootstrap", *packages, suite, root], check=True)
    shutil.copytree(prefix, root / prefix.relative_to("/"), symlinks=True, dirs_exist_ok=True)
    if not (link := root / "usr/local/bin/python3").is_symlink():
        link.symlink_to(prefix / "bin/python3")


def build(root: Path) -> dict[str, str]:
    """Return the instructions that describe the container, and do not build it."""
    environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
    description = {}
    for name, argument in instructions():
        if name == "FROM":
            make_base(root, *argument.removeprefix("python:").split("-slim-"))
            shutil.copy("/etc/hosts", root / "etc/hosts")
            if authorities := os.environ.get("PIP_CERT"):
                shutil.copy(authorities, root / "etc/pip.pem")
                environment["PIP_CERT"] = "/etc/pip.pem"
        elif name == "RUN":
            subprocess.run(["chroot", root, "sh", "-c", argument], check=True, env=environment)
        elif name == "COPY":
            *sources, target = argument.split()
            place = root / target.lstrip("/")
            place.mkdir(parents=True, exist_ok=True)
            for source in (PROJECT / source for source in sources):
                if source.is_dir():
                    shutil.copytree(source, place, dirs_exist_ok=True)
                else:
                    shutil.copy(source, place)
        else:
            description[name] = argument
    return description


def try_out(root: Path, description: dict[str, str]) -> None:
    inside = f"env -i {description['ENV']} $chroot --userspec={description['USER']} {root}"
    health = shlex.join(json.loads(description["HEALTHCHECK"].removeprefix("CMD")))
    script = f"""
        chroot=$(command -v chroot)
        ip link set lo up
        mount --bind {root} {root}
        mount --bind {root}{description["VOLUME"]} {root}{description["VOLUME"]}
        mount -t tmpfs tmpfs {root}/tmp
        mount -t proc proc {root}/proc
        mount -o remount,bind,ro {root}
        FILTERD="{inside} env FILTERD_MILTER=127.0.0.1:11332"
        $FILTERD {shlex.join(json.loads(description["CMD"]))} &
        for try in $(seq 60); do {inside} {health} 2> /dev/null && break || sleep 1; done
        {inside} {health}
        $FILTERD filterd doctor | grep "scored a test message"
        samples=/src/filterd/demo/samples
        $FILTERD filterd-train fit --ham $samples/ham.mbox --spam $samples/spam.mbox
    """
    own = ["unshare", "--mount", "--net", "--pid", "--kill-child"]
    subprocess.run([*own, "sh", "-ec", script], check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="filterd-image-") as folder:
        Path(folder).chmod(0o755)
        try_out(Path(folder), build(Path(folder)))
    print("The image's steps work.")

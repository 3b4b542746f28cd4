"""`filterd serve`: run the proxy."""

from argparse import Namespace

from filterd.server.daemon import serve
from filterd.server.settings import load_settings


def run(arguments: Namespace) -> None:
    serve(load_settings(vars(arguments)))

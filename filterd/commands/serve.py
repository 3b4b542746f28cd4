"""`filterd serve`: run the proxy."""

from argparse import Namespace
from functools import partial

from filterd.server.daemon import serve
from filterd.server.settings import load_settings


def run(arguments: Namespace) -> None:
    serve(partial(load_settings, vars(arguments)))

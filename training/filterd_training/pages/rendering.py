"""Fill a template. Every value is escaped, since it may be text from mail."""

import base64
import io

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from filterd import __version__
from filterd.text import printable

# Told apart with any kind of colour blindness.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#777777"


def render(package: str, template: str, **values: object) -> bytes:
    """`template` lies in the folder of `package`, and extends base.html."""
    loader = ChoiceLoader([PackageLoader(name, ".") for name in (package, __package__)])
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "figure": _inline,
        "printable": printable,
        "number": "{:,}".format,
        "percent": "{:.2%}".format,
    }
    page = environment.get_template(template).render(version=__version__, **values)
    return page.encode(errors="backslashreplace")


def new_figure(width: float = 8.0, height: float = 3.2) -> Figure:
    """In inches. It needs no display, and pyplot is never loaded."""
    return Figure(figsize=(width, height), layout="constrained")


def _inline(figure: Figure, description: str) -> Markup:
    """As an image, in which a browser runs nothing."""
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    encoded = base64.b64encode(drawing.getvalue()).decode()
    return Markup('<img alt="{}" src="data:image/svg+xml;base64,{}">').format(description, encoded)

"""deploy/grafana. test_loop.py runs the dashboard's queries."""

import json
import subprocess
import sys
from itertools import product

from tests.support.programs import PROJECT

FOLDER = PROJECT / "deploy/grafana"


def test_the_dashboard_is_what_its_script_writes():
    written = subprocess.check_output([sys.executable, FOLDER / "dashboard.py"], text=True)
    assert written == (FOLDER / "filterd.json").read_text()


def test_no_panels_overlap_or_share_an_id():
    panels = json.loads((FOLDER / "filterd.json").read_text())["panels"]
    squares = [
        square
        for at in (panel["gridPos"] for panel in panels)
        for square in product(range(at["x"], at["x"] + at["w"]), range(at["y"], at["y"] + at["h"]))
    ]
    assert len(squares) == len(set(squares))
    assert max(x for x, _y in squares) == 23
    assert len({panel["id"] for panel in panels}) == len(panels)

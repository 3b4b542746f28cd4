"""Print the dashboard: python deploy/grafana/dashboard.py > deploy/grafana/filterd.json"""

from itertools import count
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, text, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as kinds
from grafana_foundation_sdk.models import dashboard as parts

SOURCE = parts.DataSourceRef(type_val="prometheus", uid="${datasource}")
CAUTION = (
    "These figures count only mail that has a label, by the verdict given at delivery."
    " **Errors are lower bounds**, since some go unnoticed. Read each rate beside its label"
    " coverage: people report only mistakes, so with low coverage the filter looks worse than it"
    " is. Spam that lies unread in Junk is not counted."
)
# A rate's name, and the cells of its numerator and denominator.
RATES = {
    "False-positive rate": ('predicted="spam", actual="ham"', 'actual="ham"'),
    "Precision": ('predicted="spam", actual="spam"', 'predicted="spam"'),
    "Recall": ('predicted="spam", actual="spam"', 'actual="spam"'),
}
_IDS = count(1)


def cells(selector="", by="", offset=""):
    return f"sum{by}(filterd_confusion_messages{{{selector}}}{offset})"


def gained(selector=""):
    """In a week, or ever if Prometheus has no data that old."""
    return (
        f"clamp_min({cells(selector)} - ({cells(selector, offset=' offset 7d')} or vector(0)), 0)"
    )


def share(part, whole):
    """With nothing to divide by, a panel says so instead of showing NaN."""
    return f"{part} / ({whole} > 0)"


def coverage(by=""):
    return f"clamp_max({share(cells(by=by), f'sum{by}(filterd_judged_messages)')}, 1)"


def per_minute(counter, by=""):
    return f"60 * sum{by}(rate({counter}[$__rate_interval]))"


def quantiles(histogram, *points):
    buckets = f"sum by (le) (rate({histogram}_bucket[$__rate_interval]))"
    return {
        f"{point}th percentile": f"histogram_quantile({point / 100}, {buckets})" for point in points
    }


def panel(builder, title, queries, unit, span, height):
    builder.id(next(_IDS)).title(title).datasource(SOURCE).unit(unit).span(span).height(height)
    for letter, (legend, expression) in zip(ascii_uppercase, queries.items(), strict=False):
        query = prometheus.Dataquery().ref_id(letter).expr(expression).legend_format(legend)
        builder.with_target(query.instant() if isinstance(builder, stat.Panel) else query.range())
    return builder


def figure(title, queries, unit="none", span=6, height=4, colour="text"):
    is_named = len(queries) > 1 or "{{" in next(iter(queries))
    mode = kinds.BigValueTextMode.VALUE_AND_NAME if is_named else kinds.BigValueTextMode.VALUE
    return (
        panel(stat.Panel(), title, queries, unit, span, height)
        .text_mode(mode)
        .graph_mode(kinds.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .color_scheme(dashboard.FieldColor().mode(parts.FieldColorModeId.FIXED).fixed_color(colour))
        .no_value("none yet")
    )


def graph(title, queries, unit="short", span=6):
    legend = common.VizLegendOptions().show_legend(True).placement(kinds.LegendPlacement.BOTTOM)
    return panel(timeseries.Panel(), title, queries, unit, span, 7).legend(legend).axis_soft_min(0)


def matrix_row(actual):
    for predicted in ("ham", "spam"):
        selector = f'predicted="{predicted}", actual="{actual}"'
        colour = "green" if predicted == actual else "red" if actual == "ham" else "orange"
        yield figure(f"Really {actual}, tagged {predicted}", {"": cells(selector)}, colour=colour)


def errors():
    rates = [
        figure(name, {"": share(*map(cells, pair))}, "percentunit") for name, pair in RATES.items()
    ]
    yield text.Panel().id(next(_IDS)).content(CAUTION).span(24).height(2).transparent(True)
    yield from (*matrix_row("ham"), *rates[:2], *matrix_row("spam"), rates[2])
    yield figure("Label coverage", {"": coverage()}, "percentunit")


def by_model():
    by = " by (model) "
    queries = {name: share(*(cells(part, by) for part in pair)) for name, pair in RATES.items()}
    for name, query in (queries | {"Label coverage": coverage(by)}).items():
        one = figure(f"{name} by model", {"{{model}}": query}, "percentunit", height=7)
        yield one.orientation(kinds.VizOrientation.HORIZONTAL)


def over_time():
    delivered = 'sum(increase(filterd_messages_total{verdict!="unscored"}[7d]))'
    queries = {name: share(*map(gained, pair)) for name, pair in RATES.items()}
    queries["Label coverage"] = f"clamp_max({share(gained(), delivered)}, 1)"
    for name, query in queries.items():
        yield graph(f"{name}, last 7 days", {name: query}, "percentunit")


def traffic():
    for title, counter, label in [
        ("Messages a minute", "filterd_messages_total", "verdict"),
        ("Outcomes a minute", "filterd_deliveries_total", "outcome"),
    ]:
        yield graph(title, {f"{{{{{label}}}}}": per_minute(counter, f" by ({label}) ")}, span=8)
    refusals = 'filterd_deliveries_total{outcome=~"deferred|refused|failed"}'
    faults = {
        "down, silent or hung up": per_minute("filterd_relay_faults_total"),
        "{{outcome}}": per_minute(refusals, " by (outcome) "),
    }
    yield graph("Next-server errors a minute", faults, span=8)
    yield graph("Score drift (spam from 5)", quantiles("filterd_score", 10, 25, 50, 75, 90), span=8)
    yield graph("Time to score", quantiles("filterd_scoring_seconds", 50, 99), "s", 8)
    yield graph("Time to relay", quantiles("filterd_relay_seconds", 50, 99), "s", 8)


def learning():
    in_use = "count by (model, learner) (filterd_model_info)"
    yield figure("Model in use", {"{{model}} ({{learner}})": in_use}).text_mode(
        kinds.BigValueTextMode.NAME
    )
    for title, name, legend in [
        ("Model written", "model", ""),
        ("Last retraining", "last_retraining", "{{outcome}}"),
        ("Last sweep", "last_sweep", ""),
    ]:
        moment = f"1000 * topk(1, filterd_{name}_timestamp_seconds)"
        never = parts.ValueMap(options={"0": parts.ValueMappingResult(text="never")})
        yield figure(title, {legend: moment}, "dateTimeFromNow").mappings([never])
    yield graph(
        "Retrainings so far", {"{{outcome}}": "max by (outcome) (filterd_retrainings_total)"}
    )
    yield graph("Labels by source", {"{{source}}": "sum by (source) (filterd_labelled_messages)"})
    yield graph("Overlay entries", {"{{actual}}": "max by (actual) (filterd_overlay_entries)"})
    yield graph("Reports that wait", {"spooled": "sum(filterd_spooled_reports)"})


def build():
    board = (
        dashboard.Dashboard("filterd")
        .uid("filterd")
        .tags(["mail"])
        .refresh("1m")
        .time("now-7d", "now")
        .with_variable(dashboard.DatasourceVariable("datasource").type("prometheus"))
    )
    for title, panels in {
        "Confusion matrix, all models": errors(),
        "By model": by_model(),
        "Over time": over_time(),
        "Traffic": traffic(),
        "Learning": learning(),
    }.items():
        board.with_row(dashboard.Row(title).id(next(_IDS)))
        for one in panels:
            board.with_panel(one)
    return board.build()


if __name__ == "__main__":
    print(JSONEncoder(sort_keys=True, indent=1).encode(build()))

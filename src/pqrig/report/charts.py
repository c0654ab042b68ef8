"""The usual charts, as Plotly's plain dictionaries."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from pqrig.report.blocks import Chart, Tone
from pqrig.report.figures import rounded

#: Okabe and Ito's colours, which people with colour blindness can tell apart, and four more.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8a8f98", "#b8a900"),
    *("#6f4bb8", "#8c564b", "#17becf", "#4d5560"),
)
PALE_COLOURS = ("#f6c667", "#f3b07a", "#f7dc8f", "#eea08c", "#e9cf9f", "#f5bf9b", "#e8d872")
TONE_COLOURS: dict[Tone, str] = {
    "good": "#009e73",
    "bad": "#d55e00",
    "unsure": "#e69f00",
    "plain": "#8a8f98",
}
_FRAME_PX = 110
_BAR_PX = 20
_LEAST_SHARE = 0.002

Series = Mapping[str, Sequence[float | None]]
Points = tuple[Sequence[Any], Sequence[float | None]]


def axis(title: str, *, log: bool = False, **more: object) -> dict[str, Any]:
    scale = {"type": "log"} if log else {"rangemode": "tozero"}
    return {"title": {"text": title}, **scale, **more}


def category_axis(labels: Sequence[str], **more: object) -> dict[str, Any]:
    """Return a vertical axis that lists names from the top, and never takes one for a number."""
    order = {"categoryorder": "array", "categoryarray": list(labels)}
    return {"type": "category", **order, "range": [len(labels) - 0.5, -0.5], "dtick": 1, **more}


def bars(
    title: str,
    labels: Sequence[str],
    series: Series,
    unit: str,
    *,
    stacked: bool = False,
    caption: str = "",
) -> Chart:
    """Return horizontal bars: for each label, one value of every series."""
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "y": list(labels),
            "x": list(values),
            "hoverinfo": "x+y+name",
            **({} if stacked else {"text": [value and rounded(value) for value in values]}),
        }
        for name, values in series.items()
    ]
    layout = {
        "barmode": "stack" if stacked else "group",
        "xaxis": axis(unit, hoverformat=",.4~r"),
        "yaxis": category_axis(labels),
        "showlegend": len(series) > 1,
    }
    row_px = _BAR_PX + 10 if stacked or len(series) == 1 else 16 * len(series) + 12
    legend_px = 20 * (len(series) // 3)
    return Chart(title, traces, layout, _FRAME_PX + legend_px + row_px * len(labels), caption)


def shares(title: str, amounts: Mapping[str, float], unit: str) -> Chart | None:
    """Return the parts of a whole, largest first, with the smallest as one."""
    if (total := sum(amounts.values())) <= 0:
        return None
    ranked = sorted(amounts.items(), key=lambda item: -item[1])
    parts = {
        name.replace("_", " ").replace(".", ": ", 1): part
        for name, part in ranked
        if part > _LEAST_SHARE * total
    }
    if len(parts) < len(ranked) and (rest := sum(part for _, part in ranked[len(parts) :])) > 0:
        parts["the rest"] = rest
    chart = bars(title, list(parts), {unit: list(parts.values())}, unit)
    percentages = [f"{part / total:.1%}" for part in parts.values()]
    trace = {**chart.traces[0], "text": percentages}
    return dataclasses.replace(chart, traces=[trace])


def distributions(
    title: str, samples: Mapping[str, Sequence[float]], unit: str, *, caption: str = ""
) -> Chart:
    """Return a box with its mean for each label, and every sample as a dot."""
    traces = [
        {
            "type": "box",
            "orientation": "h",
            "name": label,
            "x": list(values),
            "boxmean": True,
            "boxpoints": "all",
            "pointpos": 0,
            "jitter": 0.6,
            "marker": {"size": 5, "opacity": 0.6},
            "line": {"width": 1.2},
            "hoveron": "points",
        }
        for label, values in samples.items()
    ]
    layout = {"xaxis": axis(unit), "yaxis": category_axis(list(samples)), "showlegend": False}
    caption = f"{caption} Boxes show the quartiles and the median; the dashed line is the mean."
    return Chart(title, traces, layout, _FRAME_PX + 44 * len(samples), caption.strip())


def lines(
    title: str,
    series: Mapping[str, Points],
    x_axis: Mapping[str, Any],
    y_axis: Mapping[str, Any],
    *,
    markers: bool = False,
    caption: str = "",
) -> Chart:
    mode = "lines+markers" if markers else "lines"
    traces = [
        {"type": "scatter", "mode": mode, "name": name, "x": list(x), "y": list(y)}
        for name, (x, y) in series.items()
    ]
    layout = {"xaxis": x_axis, "yaxis": y_axis, "showlegend": len(series) > 1}
    return Chart(title, traces, layout, caption=caption)


def parity(
    title: str,
    groups: Mapping[str, Sequence[tuple[str, float, float]]],
    x_title: str,
    y_title: str,
    *,
    caption: str = "",
) -> Chart:
    """Return named, positive (label, x, y) points on log axes, around the line of equality."""
    values = [value for points in groups.values() for point in points for value in point[1:]]
    ends = [min(values) / 1.5, max(values) * 1.5]
    diagonal = {"color": TONE_COLOURS["plain"], "width": 1, "dash": "dot"}
    traces: list[dict[str, Any]] = [
        {
            "mode": "lines",
            "name": "equal",
            "x": ends,
            "y": ends,
            "line": diagonal,
            "hoverinfo": "skip",
        }
    ]
    for (name, points), colour in zip(groups.items(), COLOURS * len(groups), strict=False):
        labels, x, y = zip(*points, strict=True)
        marker = {"size": 9, "opacity": 0.8, "color": colour}
        traces.append(
            {"mode": "markers", "name": name, "x": x, "y": y, "hovertext": labels, "marker": marker}
        )
    layout = {"xaxis": axis(x_title, log=True), "yaxis": axis(y_title, log=True)}
    return Chart(title, traces, layout, 420, caption)

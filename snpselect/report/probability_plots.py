"""ROC curves, calibration, and how sure a batch's calls are."""

from typing import NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from snpselect.core.arrays import Bools, Floats, Ints, ratio
from snpselect.core.markers import numbers
from snpselect.core.result import Result
from snpselect.evaluation.call_tables import BESIDE_CLASSES
from snpselect.evaluation.metrics import wilson
from snpselect.report.figures import BLUE, COLOURS, GREY, short, styled

_CURVE_POINTS = 1001
_MOST_BINS = 8
_FEWEST_IN_A_BIN = 12
_LINE_STYLES = ("-", "--", "-.", ":")


class Scored(NamedTuple):
    """Calls whose true class is known."""

    names: list[str]
    # Calls × classes.
    probabilities: Floats
    truth: Ints
    weights: Floats
    # By call: its fold, within which calls can be compared.
    folds: Ints
    # How many calls each sample has.
    repeats: float

    @classmethod
    def of(cls, result: Result) -> Self | None:
        """Of an evaluation's first classifier, or of `predict` on labelled samples."""
        if "priors" not in result.about or "classes" not in result.extras:
            return None
        table = result.extras["probabilities"]
        if result.kind == "metrics":
            table = table.filter(numbers(table["classifier"]) == result.rows()[0]["classifier"])
            labels = numbers(table["label"])
            places = [numbers(table[name]) for name in ("repeat", "fold", "run")]
            folds = np.unique(places, axis=1, return_inverse=True)[1].ravel()
            columns = [name for name in table.column_names if name not in BESIDE_CLASSES]
        else:
            labels = numbers(result.table["claim"].fill_null(""))
            folds = np.zeros(len(labels), int)
            columns = table.column_names[1:-2]
        names = [row["class"] for row in result.rows("classes")][: len(columns)]
        if [column.removeprefix("class ") for column in columns] != [
            name.removeprefix("class ") for name in names
        ]:
            return None
        codes = {name.casefold(): code for code, name in enumerate(names)}
        codes |= {name: code for code, name in enumerate(names)}
        truth = np.array([codes.get(label, codes.get(label.casefold(), -1)) for label in labels])
        values = np.array([numbers(table[name].fill_null(0)) for name in columns]).T
        weights = (
            numbers(table["weight"]) if "weight" in table.column_names else np.ones(len(truth))
        )
        kept = (truth >= 0) & (weights > 0) & values.any(axis=1)
        if len(set(truth[kept])) < 2:
            return None
        repeats = len(table) / len(table["sample"].unique())
        return cls(names, values[kept], truth[kept], weights[kept], folds[kept], repeats)


def roc_curve(scores: Floats, actual: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """False and true positive rates, at each distinct score."""
    levels = np.unique(-scores, return_inverse=True)[1]
    sums = (np.bincount(levels, weights * side).cumsum() for side in (~actual, actual))
    false, true = (np.append(0, each / each[-1]) for each in sums)
    return false, true


def mean_roc_curve(scored: Scored, code: int) -> tuple[Floats, Floats]:
    """The folds' curves, each counting by its pairs of samples, as in the AUC."""
    false = np.linspace(0, 1, _CURVE_POINTS)
    total = np.zeros(_CURVE_POINTS)
    for fold in np.unique(scored.folds):
        own = scored.folds == fold
        actual = scored.truth[own] == code
        weights = scored.weights[own]
        if pairs := (weights @ actual) * (weights @ ~actual):
            curve = roc_curve(scored.probabilities[own, code], actual, weights)
            total += pairs * np.interp(false, *curve)
    return np.append(0, false), np.append(0, ratio(total, total[-1], np.nan))


@styled
def roc_plot(result: Result, scored: Scored) -> Figure:
    figure = Figure(figsize=(5.2, 5))
    _roc(figure.subplots(), result, scored)
    return figure


@styled
def calibration_plot(result: Result, scored: Scored) -> Figure:
    figure = Figure(figsize=(5.2, 5))
    _calibration(figure.subplots(), result, scored)
    return figure


@styled
def calls_plot(result: Result) -> Figure:
    """ROC and calibration or, without labels, how sure the calls are."""
    if scored := Scored.of(result):
        figure = Figure(figsize=(10, 5))
        left, right = figure.subplots(1, 2)
        _roc(left, result, scored)
        _calibration(right, result, scored)
        return figure
    figure = Figure(figsize=(7, 3.8))
    axes = figure.subplots()
    statuses = numbers(result.table["status"])
    probability = numbers(result.table["probability"].fill_null(0))
    names = list(result.about["statuses"])
    by_status = [probability[statuses == name] for name in names]
    axes.hist(
        by_status, bins=20, range=(0, 1), stacked=True, label=names, color=COLOURS[: len(names)]
    )
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="probability of the likeliest class", ylabel="samples", title="Calls")
    axes.legend()
    return figure


def _positive(result: Result, scored: Scored) -> int | None:
    """The one class to draw, if there is one."""
    if (named := result.about.get("positive")) in scored.names:
        return scored.names.index(named)
    return 1 if len(scored.names) == 2 else None


def _square(axes: Axes, xlabel: str, ylabel: str, title: str) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, ls=(0, (2, 3)), lw=1)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=xlabel, ylabel=ylabel, title=title)
    axes.set_aspect("equal")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _roc(axes: Axes, result: Result, scored: Scored) -> None:
    """Of many classes, the weakest are named."""
    _square(axes, "1 - specificity", "sensitivity", "ROC, each class against the rest")
    areas = [row["roc_auc"] for row in result.rows("classes")]
    positive = _positive(result, scored)
    present = [code for code in np.unique(scored.truth).tolist() if positive in (None, code)]
    present.sort(key=lambda code: areas[code] or 1)
    for at, code in enumerate(present):
        curve = mean_roc_curve(scored, code)
        if at >= len(COLOURS):
            axes.plot(*curve, color="#cccccc", lw=0.6, zorder=1)
            continue
        area = "" if areas[code] is None else f", AUC {areas[code]:.3f}"
        style = _LINE_STYLES[at % len(_LINE_STYLES)]
        axes.plot(*curve, color=COLOURS[at], ls=style, label=short(scored.names[code]) + area)
    if present:
        axes.legend(loc="lower right", title="the weakest" if len(present) > len(COLOURS) else None)


def _calibration(axes: Axes, result: Result, scored: Scored) -> None:
    """Calls are weighted to the priors that the probabilities assume."""
    positive = _positive(result, scored)
    if positive is None:
        stated = scored.probabilities.max(axis=1)
        actual = scored.probabilities.argmax(axis=1) == scored.truth
        words = "probability of the likeliest class", "share right"
    else:
        stated = scored.probabilities[:, positive]
        actual = scored.truth == positive
        name = short(scored.names[positive])
        words = f"probability of {name}", f"share that is {name}"
    _square(axes, *words, "Calibration, with 95% intervals")
    priors = np.array(result.about["priors"])
    totals = np.bincount(scored.truth, scored.weights, len(priors))
    weights = scored.weights * ratio(priors, totals)[scored.truth]
    bins = int(np.clip(len(stated) / scored.repeats // _FEWEST_IN_A_BIN, 2, _MOST_BINS))
    for members in np.array_split(np.argsort(stated, kind="stable"), bins):
        own = weights[members]
        if own.any():
            samples = own.sum() ** 2 / (own**2).sum() / scored.repeats
            share, low, high = np.array(wilson(np.average(actual[members], weights=own), samples))
            place = np.average(stated[members], weights=own)
            axes.plot([place, place], [low, high], color=BLUE, lw=1)
            axes.plot(place, share, "o", color=BLUE)

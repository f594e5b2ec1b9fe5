"""What a person wants to know of each thing that a command makes, as lines and small tables."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from snpselect.data.dataset import Dataset
from snpselect.data.result import Result
from snpselect.data.selection import Selection
from snpselect.messages import Caveat, counted
from snpselect.report.methods import commands

MARKER_SETS = {
    "selected": "selected",
    "all": "all markers",
    "random": "random, same size",
    "top": "top by gain, same size",
}
_METRIC_NAMES = {
    "ppv": "PPV",
    "npv": "NPV",
    "roc_auc": "ROC AUC",
    "assigned_accuracy": "right if assigned",
}
_TARGETS = {"overall": "accuracy", "balanced": "balanced accuracy", "every-class": "in every class"}
_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Grid:
    header: list[str]
    rows: list[list[str]]


Summary = list[str | Grid | Caveat]


def percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1%}"


def _interval(value: float | None, low: float | None, high: float | None) -> str:
    return percent(value) + (
        "" if low is None or high is None else f" ({low * 100:.1f}-{high * 100:.1f})"
    )


def with_interval(row: dict[str, Any], key: str = "value") -> str:
    return _interval(row[key], row["low"], row["high"])


def span(values: list[Any], form: str = ",") -> str:
    return f"{min(values):{form}}" + (
        f" to {max(values):{form}}" if max(values) > min(values) else ""
    )


def summarise(made: Any, details: bool = False) -> Summary:
    """`details` adds how it was made."""
    if isinstance(made, Dataset):
        return [*_dataset(made), *made.caveats]
    if isinstance(made, Result):
        return [*_RESULTS.get(made.kind, _any_result)(made), *caveats_of(made)]
    summary = _selection(made) if isinstance(made, Selection) else _model(made)
    summary += made.caveats
    if details:
        edited = getattr(made, "edited", False)
        summary += (
            ["Made by:", *(f"  {line}" for line in commands(made.recipe))]
            if made.recipe
            else ["An edited list: no recipe." if edited else "No recipe."]
        )
    return summary


def caveats_of(made: Result | Selection) -> list[Caveat]:
    """Release 0.1.0 stored none, so there the protocol's name has to speak."""
    if made.caveats or isinstance(made, Selection):
        return list(made.caveats)
    table = made.extras.get("metrics", made.table)
    protocols = table["protocol"].unique().to_pylist() if "protocol" in table.column_names else []
    doubt = "these samples may have helped to choose the markers, so this figure flatters them"
    return [Caveat("warning", f"It is {name}: {doubt}.") for name in protocols if "-" in name]


def _class_grid(sizes: dict[str, int]) -> Grid:
    return Grid(["class", "samples"], [[name, f"{size:,}"] for name, size in sizes.items()])


def _dataset(dataset: Dataset) -> Summary:
    from snpselect.data.arrays import spread
    from snpselect.data.preparation import learn_transform
    from snpselect.settings.learning import TransformSettings

    sample, cohort = (
        spread(dataset.n_markers, max(1, 2**24 // len(dataset.samples))),
        dataset.cohort(),
    )
    missing = np.isnan(dataset.values(sample)).mean()
    summary: Summary = [
        f"{dataset.kind.capitalize()}: {counted(len(dataset.samples), 'sample')} × "
        f"{counted(dataset.n_markers, 'marker')}, "
        f"{'about ' * (len(sample) < dataset.n_markers)}{missing:.1%} missing."
    ]
    if not dataset.is_genotypes:
        transform = learn_transform(dataset, dataset.all_labelled().labelled, TransformSettings())
        summary.append(f"By default its values are taken as {transform.describe() or 'they are'}.")
    if dataset.columns:
        summary.append(
            "Columns for --label-column and --group-column: "
            f"{', '.join(list(dataset.columns)[:30])}."
        )
    if not len(cohort):
        return [*summary, "No labels."]
    return [
        *summary,
        f"{counted(len(cohort), 'labelled sample')} in {counted(len(cohort.names), 'class')}.",
        _class_grid(dict(zip(cohort.names, cohort.sizes.tolist(), strict=True))),
    ]


def _selection(selection: Selection) -> Summary:
    sizes, runs = [len(run.markers) for run in selection.runs], selection.runs
    summary: Summary = [
        counted(sizes[0], "marker") + "."
        if len(runs) == 1
        else f"{len(runs)} runs of {span(sizes)} markers."
    ]
    if fitness := [run.details["fitness"] for run in runs if "fitness" in run.details]:
        mean = f", mean {np.mean(fitness):.3f}" * (len(fitness) > 1)
        summary.append(
            f"Fitness {span(fitness, '.3f')}{mean}. That is the search's own score: "
            "`evaluate` gives the accuracy."
        )
    if dropped := runs[0].details.get("dropped"):
        summary.append(
            "Dropped for "
            + ", ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
            + "."
        )
    return summary


def _model(model: Any) -> Summary:
    holds = (
        "It holds training samples' values."
        if model.holds_sample_values
        else "It holds no sample's values."
    )
    return [
        f"A {model.classifier.name} model: {counted(len(model.markers), 'marker')}, "
        f"{counted(len(model.classifier.classes), 'class')}, "
        f"{counted(sum(model.about.class_sizes.values()), 'sample')}. {holds}",
        f"Calibrated on {model.calibration.protocol} scores, with an accuracy of "
        f"{_interval(*model.about.held_out.accuracy)}.",
    ]


def metrics_grid(rows: list[dict[str, Any]]) -> Grid:
    """A row per marker set and classifier; turned round when there are many metrics."""
    arms: dict[tuple[str, ...], dict[str, str]] = {}
    for row in rows:
        if row["metric"] != "stability":
            arms.setdefault(
                (MARKER_SETS[row["markers"]], row["classifier"], f"{row['size']:,}"), {}
            )[row["metric"]] = with_interval(row)
    metrics = list(next(iter(arms.values())))
    cells = [
        [
            "markers",
            "classifier",
            "size",
            *(_METRIC_NAMES.get(name, name.replace("_", " ")) for name in metrics),
        ],
        *([*arm, *figures.values()] for arm, figures in arms.items()),
    ]
    if len(metrics) > 2 and len(arms) <= 4:
        cells = [list(column) for column in zip(*cells, strict=True)]
    return Grid(cells[0], cells[1:])


def target_sentence(target: dict[str, Any]) -> str:
    wanted = f"{target['accuracy']:.1%} {_TARGETS[target['for']]}"
    if target["size"]:
        return f"The smallest size whose lower bound reaches {wanted} is {target['size']:,}."
    return (
        f"No size reaches {wanted}: the best lower bound is {target['best_low']:.1%}. "
        "More markers, or more samples, may."
    )


def _metrics(result: Result) -> Summary:
    about = result.about
    summary: Summary = [
        f"{counted(about['size'], 'marker')}; {about['protocol']} accuracy on "
        f"{counted(about['samples'], 'sample')} in {about['classes']} classes, with 95% intervals:",
        metrics_grid(result.rows()),
    ]
    for row in result.rows(metric="stability")[:1]:
        summary.append(f"Two folds' selections overlap by {row['value']:.0%} (Jaccard).")
    if "curve" in result.extras:
        points = result.rows("curve", metric="accuracy", classifier=result.rows()[0]["classifier"])
        sets, sizes = (
            list(dict.fromkeys(row["markers"] for row in points)),
            sorted({row["size"] for row in points}),
        )
        value = {(row["size"], row["markers"]): percent(row["value"]) for row in points}
        summary += [
            "Accuracy by size:",
            Grid(
                ["size", *sets],
                [[f"{size:,}", *(value[size, name] for name in sets)] for size in sizes],
            ),
        ]
    return summary + ([target_sentence(about["target"])] if "target" in about else [])


def _comparison(result: Result) -> Summary:
    rows = result.rows()
    rates = [
        name
        for name in ("balanced_accuracy", "sensitivity", "specificity", "ppv", "npv")
        if name in rows[0]
    ]
    summary: Summary = [
        Grid(
            [
                "method",
                "classifier",
                "protocol",
                "size",
                "share",
                "accuracy",
                *(_METRIC_NAMES.get(name, name.split("_")[0]) for name in rates),
                "fitness",
            ],
            [
                [
                    row["method"],
                    row["classifier"],
                    row["protocol"],
                    f"{row['size']:,}",
                    f"{row['share']:.2%}",
                    with_interval(row, "accuracy"),
                    *(percent(row[name]) for name in rates),
                    "" if row["fitness"] is None else f"{row['fitness']:.3f}",
                ]
                for row in rows
            ],
        )
    ]
    for test in result.rows("anova") if "anova" in result.extras else ():
        pairs = result.rows("tests", classifier=test["classifier"])
        tukey, corrected = (
            sum(row[key] is not None and row[key] < _SIGNIFICANT for row in pairs)
            for key in ("tukey_p", "corrected_p")
        )
        figure = (
            "undefined, with no variance"
            if test["f"] is None
            else f"F = {test['f']:.2f}, p = {test['p']:.2g}"
        )
        summary.append(
            f"ANOVA ({test['classifier']} classifier): {figure}. Of {counted(len(pairs), 'pair')}, "
            f"{tukey} differ at p < {_SIGNIFICANT} by Tukey's test and {corrected} by the "
            "corrected paired test."
        )
    return summary


def _calls(result: Result) -> Summary:
    statuses = ", ".join(
        f"{count:,} {status}" for status, count in result.about["statuses"].items()
    )
    assigned = Counter(filter(None, result.table["call"].to_pylist()))
    summary: Summary = [
        f"{counted(len(result.table), 'sample')}: {statuses}.",
        *([_class_grid(dict(sorted(assigned.items())))] if assigned else []),
    ]
    if "metrics" in result.extras:
        rows = result.rows("metrics")
        summary += [f"Against their labels ({rows[0]['protocol']}):", metrics_grid(rows)]
    return summary


def _pca(result: Result) -> Summary:
    return [
        f"{name.capitalize()} ({counted(part['size'], 'marker')}): "
        f"PC1 {part['explained'][0]:.1%}, PC2 {part['explained'][1]:.1%} of the variance."
        for name, part in result.about.items()
    ]


def _samples(result: Result) -> Summary:
    flags = ", ".join(f"{count:,} {flag}" for flag, count in result.about["flags"].items())
    return [f"Flags on {counted(len(result.table), 'sample')}: {flags}."]


def _any_result(result: Result) -> Summary:
    return [f"A table of {result.kind}, with {counted(len(result.table), 'row')}."]


_RESULTS = {
    "metrics": _metrics,
    "comparison": _comparison,
    "calls": _calls,
    "pca": _pca,
    "samples": _samples,
}

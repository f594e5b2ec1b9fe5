"""What a person wants to know of each thing that a command makes, as lines and small tables."""

from typing import Any

import numpy as np

from snpselect.catalogue import FORMATS, maker_of
from snpselect.core.dataset import Dataset
from snpselect.core.genotypes import alleles_of
from snpselect.core.markers import allele_numbers, haploid
from snpselect.core.messages import Caveat, counted
from snpselect.core.result import Result
from snpselect.core.selection import Selection
from snpselect.report.grids import Summary, TextTable, class_table, interval, span
from snpselect.report.methods import commands

_SHOWN, _MOST_NAMED = 5, 40


def summarise(made: Any, details: bool = False, maker: Any = None) -> Summary:
    """`details` adds how it was made. `maker` is the command that made it, if that is known."""
    if isinstance(made, Dataset):
        return [*_dataset(made, details), *made.caveats]
    if isinstance(made, Result):
        maker = maker or maker_of(made.kind)
        plain = f"A table of {made.kind}, with {counted(len(made.table), 'row')}."
        return [*((maker and maker.summary(made)) or [plain]), *caveats_of(made)]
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


def _dataset(dataset: Dataset, details: bool) -> Summary:
    from snpselect.core.arrays import spread
    from snpselect.core.settings.values import TransformSettings

    if dataset.parts:
        return [
            line for file in dataset.files() for line in (f"{file.name}:", *_dataset(file, details))
        ]
    sample = spread(dataset.n_markers, max(1, 2**24 // len(dataset.samples)))
    cohort = dataset.cohort()
    missing = np.isnan(dataset.values(sample)).mean()
    summary: Summary = [
        f"{dataset.kind.capitalize()}: {counted(len(dataset.samples), 'sample')} × "
        f"{counted(dataset.n_markers, 'marker')}, "
        f"{('about ' if len(sample) < dataset.n_markers else '')}{missing:.1%} missing."
    ]
    summary += _kinds_of_loci(dataset)
    transform = dataset.loci.learn_transform(
        dataset, dataset.all_labelled().labelled, TransformSettings()
    )
    if words := dataset.loci.transform_in_words(transform):
        summary.append(f"By default its values are taken as {words}.")
    if batches := len(dataset.batch_rows()):
        summary.append(f"{counted(batches, 'batch')}, from column {dataset.batch_column!r}.")
    if details:
        summary += _as_read(dataset)
    if dataset.columns:
        summary.append(
            "Columns for --label-column and --group-column: "
            f"{', '.join(list(dataset.columns)[:30])}."
        )
    if not len(cohort):
        return [*summary, "No labels."]
    table = class_table(dict(zip(cohort.names, cohort.sizes.tolist(), strict=True)))
    classes = counted(len(cohort.names), "class")
    if parents := dataset.parents_of(cohort):
        classes += f" of {len(parents.names)} parents"
        rows = [[*row, dataset.parents[row[0]]] for row in table.rows]
        table = TextTable([*table.header, "parent"], rows)
    return [*summary, f"{counted(len(cohort), 'labelled sample')} in {classes}.", table]


def _kinds_of_loci(dataset: Dataset) -> Summary:
    alleles = allele_numbers(dataset.markers)
    summary: Summary = []
    if many := int((alleles > 2).sum()):
        summary.append(
            f"More than two alleles at {counted(many, 'locus')}, and at most {alleles.max()}."
        )
    if lone := int(haploid(dataset.markers).sum()):
        summary.append(f"{counted(lone, 'haploid locus')}.")
    return summary


def _as_read(dataset: Dataset) -> Summary:
    """Enough for a person to see a misreading."""
    summary: Summary = []
    if dataset.format:
        summary.append(f"Format: {dataset.format} ({FORMATS[dataset.format].wording}).")
    for role, names in dataset.roles.items():
        most = _SHOWN if role in ("marker", "sample") else _MOST_NAMED
        shown = [*names[: most - 1], "...", names[-1]] if len(names) > most else names
        summary.append(f"  {counted(len(names), role + ' column')}: {', '.join(shown)}")
    first = np.arange(min(_SHOWN, dataset.n_markers))
    rows = np.arange(min(_SHOWN, len(dataset.samples)))
    markers = dataset.markers.take(first).to_pylist()
    cells = [
        [_as_cell(value, marker) for value, marker in zip(values, markers, strict=True)]
        for values in dataset.values(first, rows).T.tolist()
    ]
    header = ["sample", "label", *(marker["marker"] for marker in markers)]
    lines = [[dataset.samples[at], dataset.labels[at], *cells[at]] for at in rows]
    return [*summary, "The first values, as read:", TextTable(header, lines)]


def _as_cell(value: float, marker: dict[str, Any]) -> str:
    if np.isnan(value):
        return "missing"
    if not (marker.get("ref") or marker.get("alt")):
        return f"{value:.10g}"
    names = [marker["ref"] or "?", *(marker["alt"] or "?").split(",")]
    low, high = (names[int(allele)] for allele in alleles_of(np.array(int(value))))
    if marker.get("ploidy") == 1:
        return str(low)
    return f"{low}/{high}" + (f" ({value:.0f})" if len(names) == 2 else "")


def _selection(selection: Selection) -> Summary:
    sizes = [len(run.markers) for run in selection.runs]
    runs = selection.runs
    summary: Summary = [
        counted(sizes[0], "marker") + "."
        if len(runs) == 1
        else f"{len(runs)} runs of {span(sizes)} markers."
    ]
    if fitness := [run.details["fitness"] for run in runs if "fitness" in run.details]:
        mean = f", mean {np.mean(fitness):.3f}" if len(fitness) > 1 else ""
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
    parents = f" of {len(model.parents.names)} parents" if model.parents else ""
    by_parent = model.about.held_out.parent_accuracy
    accuracy = f"an accuracy of {interval(*model.about.held_out.accuracy)}"
    accuracy += f", or {interval(*by_parent)} by parent" if by_parent else ""
    if model.about.confounded:
        accuracy = "no accuracy that the batch can't explain"
    return [
        f"A {model.classifier.name} model: {counted(len(model.markers), 'marker')}, "
        f"{counted(len(model.classifier.classes), 'class')}{parents}, "
        f"{counted(sum(model.about.class_sizes.values()), 'sample')}. {holds}",
        f"Calibrated on {model.calibration.protocol} scores, with {accuracy}.",
    ]

"""`report`: one self-contained HTML page on the results in a folder."""

import base64
import hashlib
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import pyarrow as pa
from matplotlib.figure import Figure

from snpselect.catalogue import maker_of
from snpselect.core.messages import Caveat, SnpselectError, collecting
from snpselect.core.recipe import Recipe
from snpselect.core.result import Result
from snpselect.core.selection import Selection
from snpselect.core.version import VERSION
from snpselect.io.files import check_outputs, writing
from snpselect.report import answer, methods
from snpselect.report.batch_words import batch_sentences, batch_table, is_confounded
from snpselect.report.challenge_plot import challenge_plot
from snpselect.report.challenge_words import RULED_OUT, challenges_table
from snpselect.report.confusion import confusion_plot, confusion_table
from snpselect.report.contents import Contents
from snpselect.report.fault_words import faults_table
from snpselect.report.figures import save_figure
from snpselect.report.genome_plot import genome_plot
from snpselect.report.grids import Summary, TextTable, metrics_table, percent, with_interval
from snpselect.report.heatmap import heatmap_plot
from snpselect.report.mixture_plots import trials_plot
from snpselect.report.mixture_words import trials_table
from snpselect.report.pca_plot import pca_plot
from snpselect.report.probability_plots import Scored, calibration_plot, calls_plot, roc_plot
from snpselect.report.result_plots import accuracy_plot, comparison_plot
from snpselect.report.selection_plots import cut_plot, frequency_plot, history_plot
from snpselect.report.summaries import caveats_of, summarise

_MOST_ROWS = 2000
# In rows: a table is not worth sorting up to the first, and scrolls past the second.
_SHORT_TABLE = 9
_LONG_TABLE = 14
_MOST_CUTS = 3
# Any other kind of result is shown as its command declares it.
_OWN_SECTIONS = ("metrics", "comparison", "pca", "calls", "samples")


@dataclass(frozen=True)
class Section:
    title: str
    figure: Figure | None = None
    parts: Summary = field(default_factory=list)
    code: str = ""

    @property
    def anchor(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower()).strip("-")


def write_page(
    folder: Path,
    output: Path,
    plots: Path | None = None,
    plot_format: str = "png",
    only: Iterable[Path] | None = None,
) -> None:
    """`plots` is a folder for each plot as a file of its own; `only` limits what is looked at."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise SnpselectError(f"{output}: end the report's name in .html.")
    check_outputs([output], [])
    with collecting() as of_folder:
        contents = Contents.of(folder, only)
    (lead_name, metrics), panel = contents.lead(), contents.panel()
    opening = answer.opening(contents, metrics, panel)
    sections = [
        *_new_samples(contents.external_tests()),
        *_accuracy(contents, lead_name, metrics, opening.caveats),
        *_choice(contents, metrics),
        *_genes(metrics),
        *_panel(panel),
        *_others(contents),
        *_methods(panel, metrics),
    ]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["caveat"] = lambda part: isinstance(part, Caveat)
    script = Path(__file__).with_name("sort.js").read_text(encoding="utf-8")
    page = environment.get_template("page.html").render(
        title=folder.resolve().name,
        version=VERSION,
        sections=sections,
        embedded=_embedded,
        opening=opening,
        of_folder=of_folder.ordered(),
        short_table=_SHORT_TABLE,
        long_table=_LONG_TABLE,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with writing([*contents.results, *contents.selections]) as outputs:
        outputs.draft(output).write_text(page, encoding="utf-8")
        for section in sections:
            if plots and section.figure:
                save_figure(
                    section.figure,
                    outputs.draft(plots / f"{section.anchor}.{plot_format}"),
                    plot_format,
                )


def _embedded(figure: Figure) -> dict[str, Any]:
    image = io.BytesIO()
    save_figure(figure, image, "png")
    return {
        "source": "data:image/png;base64," + base64.b64encode(image.getvalue()).decode(),
        "width": round(figure.get_figwidth() * 100),
    }


def _accuracy(
    contents: Contents, lead_name: str | None, metrics: Result | None, shown: list[Caveat]
) -> Iterator[Section]:
    if metrics and not is_confounded(metrics.about):
        caveats = caveats_of(metrics)
        yield Section(
            "Accuracy by size" if "curve" in metrics.extras else "Accuracy",
            accuracy_plot(metrics),
            [metrics_table(metrics.rows()), *(() if caveats == shown else caveats)],
        )
        yield Section(
            "Confusion between classes",
            confusion_plot(metrics),
            [*confusion_table(metrics, "confusion"), _rates(metrics, "classes", "class")],
        )
        if "parents" in metrics.extras:
            figure = confusion_plot(metrics, "parent_confusion")
            tables = confusion_table(metrics, "parent_confusion")
            tables.append(_rates(metrics, "parents", "parent"))
            yield Section("Confusion between parents", figure, tables)
        yield from _probabilities(metrics)
        if "batches" in metrics.extras:
            yield Section(
                "Accuracy by batch", None, [*batch_sentences(metrics), batch_table(metrics)]
            )
        yield from _challenges(metrics)
    for name, other in contents.of_kind("metrics").items():
        if name != lead_name:
            yield Section(
                f"Another evaluation: {name}",
                None,
                summarise(other),
            )
    for name, comparison in contents.of_kind("comparison").items():
        yield Section(
            f"Methods compared: {name}", comparison_plot(comparison), summarise(comparison)
        )
    pcas = contents.of_kind("pca")
    for name, scores in pcas.items():
        yield Section(
            "Principal components" + (f": {name}" if len(pcas) > 1 else ""),
            pca_plot(scores),
            (
                [
                    "The selected markers were chosen on these samples, so their picture is tidier "
                    "than new samples would be."
                ]
                if "selected" in scores.about
                else []
            ),
        )


def _rates(metrics: Result, table: str, noun: str) -> TextTable:
    rates = ("specificity", "ppv", "npv", "roc_auc")
    rows = metrics.rows(table, classifier=metrics.rows()[0]["classifier"])
    parent = ["parent"] if "parent" in rows[0] else []
    return TextTable(
        [noun, *parent, "samples", "sensitivity", "specificity", "PPV", "NPV", "ROC AUC"],
        [
            [
                *(row[key] for key in ("class", *parent)),
                f"{row['samples']:,}",
                with_interval(row, "sensitivity"),
                *(percent(row[rate]) for rate in rates),
            ]
            for row in rows
        ],
    )


def _probabilities(metrics: Result) -> Iterator[Section]:
    if scored := Scored.of(metrics):
        yield Section(
            "ROC",
            roc_plot(metrics, scored),
            ["A curve is the mean of the folds' curves, and the AUC compares samples of one fold."],
        )
        method = (
            "Each held-out probability is from a curve that was fitted without its sample. On the "
            "diagonal, probabilities mean what they say, for classes as common as the priors."
        )
        yield Section("Calibration", calibration_plot(metrics, scored), [method])


def _genes(metrics: Result | None) -> Iterator[Section]:
    if metrics and "effects" in metrics.extras:
        method = (
            "The difference is between a gene's highest and lowest class, in log2 units if the "
            "values are logged to that base. The effect is that over the standard deviation within "
            "classes. Genes that were chosen on these samples look stronger here than they will in "
            "new ones."
        )
        parts = [method, *_grid(metrics.extras["effects"])]
        yield Section("The genes' directions and effects", heatmap_plot(metrics), parts)


def _challenges(metrics: Result) -> Iterator[Section]:
    if "challenges" in metrics.extras:
        rows = metrics.rows("challenges")
        method = (
            "Each sample was called by a model that had not seen it. Crosses were bred, in "
            "simulation, from the gametes of such samples; a backcross is three quarters the class "
            "of its row. A stranger is a sample of a class that was left out of the model. To rule "
            f"out is to let no more than {RULED_OUT:.0%} through."
        )
        yield Section(
            "What the panel can rule out", challenge_plot(rows), [challenges_table(rows), method]
        )
    if "faults" in metrics.extras:
        method = (
            "The same held-out samples were called again, with calls spoiled at random, in "
            "simulation. The model was made from unspoiled samples."
        )
        yield Section("With a poorer assay", None, [faults_table(metrics.rows("faults")), method])
    if "mixtures" in metrics.extras:
        rows = metrics.rows("mixtures")
        method = (
            "Batches were put together from held-out samples: of one class or parent alone, and at "
            "random proportions. The error is the root mean square, and includes that of drawing "
            "so few samples."
        )
        yield Section(
            "How well proportions are estimated", trials_plot(rows), [trials_table(rows), method]
        )


def _choice(contents: Contents, metrics: Result | None) -> Iterator[Section]:
    for name, runs in list(contents.details("curve").items())[:_MOST_CUTS]:
        yield Section(f"The ranking and its cut: {name}", cut_plot(runs))
    if searches := contents.details("history"):
        yield Section(
            "Search history",
            history_plot(searches),
            ["Fitness is scored on the samples that guide the search. It is not an accuracy."],
        )
    for name, runs in list(contents.details("frequencies").items())[-_MOST_CUTS:]:
        yield Section(
            f"Selection frequency: {name}", frequency_plot(**runs[0]["frequencies"], among="runs")
        )
    if metrics and "stability" in metrics.extras:
        levels = sorted(
            Counter(
                round(row["frequency"], 1) for row in metrics.rows("stability", in_selection=True)
            ).items()
        )
        overlap = metrics.rows(metric="stability")[0]["value"]
        text = (
            "How often each selected marker was chosen again from a fold's training samples. Two "
            f"folds' choices overlap by {overlap:.0%}. "
            "Many markers carry like information, so a low overlap does not mean a poor panel."
        )
        yield Section(
            "Stability of the choice",
            frequency_plot(
                [level for level, _ in levels], [count for _, count in levels], None, "folds"
            ),
            [text],
        )


def _grid(table: pa.Table) -> Summary:
    def text(cell: object) -> str:
        return "" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else str(cell)

    grid = TextTable(
        table.column_names,
        [list(map(text, row.values())) for row in table[:_MOST_ROWS].to_pylist()],
    )
    return (
        [f"The first {_MOST_ROWS:,} of {len(table):,} rows.", grid]
        if len(table) > _MOST_ROWS
        else [grid]
    )


def _panel(panel: Selection | None) -> Iterator[Section]:
    if panel:
        table = panel.run_table(panel.runs[0]).drop_columns("run")
        if "position" in table.column_names and any(table["position"][:_MOST_ROWS].to_pylist()):
            yield Section(
                "The panel along the genome", genome_plot(table[:_MOST_ROWS], panel.chromosomes)
            )
        several = (
            [
                f"This is run {panel.runs[0].number} of {len(panel.runs)}; "
                "ffs merges runs into one list."
            ]
            if len(panel.runs) > 1
            else []
        )
        yield Section("The panel", None, [*several, *panel.caveats, *_grid(table)])


def _others(contents: Contents) -> Iterator[Section]:
    for name, samples in contents.of_kind("samples").items():
        flagged = samples.table.filter(samples.table["flags"].is_valid())
        yield Section(
            f"Doubtful samples: {name}",
            None,
            summarise(samples) + (_grid(flagged) if len(flagged) else []),
        )
    led = contents.external_tests()
    others = {name: calls for name, calls in contents.of_kind("calls").items() if name not in led}
    yield from _new_samples(others)
    for path, result in contents.results.items():
        if result.kind not in _OWN_SECTIONS:
            maker = maker_of(result.kind)
            figure = maker.plot(result) if maker.plots else None
            parts = [*filter(None, [maker.wording]), *summarise(result), *_grid(result.table)]
            yield Section(f"{maker.name}: {path.stem}", figure, parts)


def _new_samples(batches: dict[str, Result]) -> Iterator[Section]:
    for name, calls in batches.items():
        yield Section(f"New samples: {name}", calls_plot(calls), summarise(calls))


def _methods(panel: Selection | None, metrics: Result | None) -> Iterator[Section]:
    recipe = panel.recipe if panel else None
    if metrics and metrics.about["recipe"]:
        recipe = Recipe.from_json(metrics.about["recipe"])
    if not recipe and not metrics:
        return
    parts: Summary = [
        f"{methods.paragraph(recipe, metrics)} The analysis used snpselect {VERSION}."
    ]
    lines = []
    if recipe:
        lines = methods.commands(recipe, metrics.about["settings"] if metrics else None)
        parts.append(
            "In these commands, DATA stands for the data file with its --labels and any --groups."
        )
    yield Section("Methods", None, parts, "\n".join(lines))

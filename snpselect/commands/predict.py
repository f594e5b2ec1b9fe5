"""`predict`: calls for new samples and, where they have labels, the frozen model's score."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from snpselect.core.context import Context
from snpselect.core.messages import collecting, counted, warn
from snpselect.models.settings import PredictSettings
from snpselect.report.grids import Summary, TextTable, class_table, metrics_table
from snpselect.runtime.command import Analysis, Inputs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from snpselect.core.result import Result

_CROSSES_SHOWN = 8


class Predict(Analysis):
    """Assign the samples of NEW, which may be several files, to a model's classes.

    Markers are matched by name and alleles by letter. Each sample's status is assigned,
    assigned_parent, uncertain, crossbred, unknown or low_call_rate. Where NEW has labels, each gets
    a verdict, and the model is scored too. The default model for expression needs only the panel's
    genes, on any scale that keeps their order. Also writes NAME.probabilities.

    \b
    Example:
      snpselect predict june.vcf.gz --model model.json -o calls.csv
    """

    settings = PredictSettings
    kind = "calls"
    labelled_companions = ("metrics", "classes", "confusion", "parents", "parent_confusion")
    companions = ("probabilities", *labelled_companions)
    data_name = "NEW"
    several_files = True
    sources = "none"
    takes_model = True
    plots = True

    def compute(self, inputs: Inputs, settings: PredictSettings, context: Context) -> Result:
        from snpselect.core.result import Result
        from snpselect.evaluation.external import external_scores, state_model_doubts
        from snpselect.evaluation.metrics import positive_class
        from snpselect.models.batch_doubts import state_batch_doubts
        from snpselect.models.calls_table import calls_table, probabilities_table, with_verdicts
        from snpselect.models.prediction import Prediction

        dataset = inputs.data
        model = inputs.model
        classes = model.classifier.classes
        positive = positive_class(settings.positive, classes)
        if not dataset.loci.inherited:
            settings = settings.model_copy(update={"cross_prior": 0.0})
        with collecting(dataset.caveats) as caveats:
            prediction = Prediction.of(dataset, model, settings, context)
            new, _, judgement, statuses, *_ = prediction
            state_model_doubts(model)
            state_batch_doubts(prediction)

            crossing = settings.cross_prior > 0
            table = calls_table(dataset.samples, model, judgement, statuses, crossing)
            extras = {"probabilities": probabilities_table(dataset.samples, classes, judgement)}
            if len(dataset.labelled):
                table = with_verdicts(table, dataset.labels, prediction.verdicts(settings))
                extras |= external_scores(dataset, prediction, positive)
            elif positive:
                warn(f"{dataset.name} has no labels, so --positive has nothing to score.")
        about = {
            "kind": dataset.kind,
            "loci": new.view.dataset.loci.name,
            "doubtful_markers": model.about.doubtful_markers,
            "model_classes": len(model.classifier.classes),
            "statuses": dict(Counter(table["status"].to_pylist()).most_common()),
            "cross_prior": settings.cross_prior,
            "positive": positive,
            "priors": prediction.model.class_priors.tolist(),
            "calibration": model.calibration.protocol,
        }
        return Result(self.kind, table, extras, about, caveats.ordered())

    def summary(self, result: Result) -> Summary:
        statuses = (f"{count:,} {status}" for status, count in result.about["statuses"].items())
        summary: Summary = [f"{counted(len(result.table), 'sample')}: {', '.join(statuses)}."]
        if assigned := Counter(filter(None, result.table["call"].to_pylist())):
            summary.append(class_table(dict(sorted(assigned.items()))))
        if "parent" in result.table.column_names:
            summary += _by_parent(result)
        if "crossbred" in result.about["statuses"]:
            crosses = Counter(row["cross"] for row in result.rows(status="crossbred"))
            rows = [[name, f"{count:,}"] for name, count in crosses.most_common(_CROSSES_SHOWN)]
            summary.append(TextTable(["commonest crosses", "samples"], rows))
        if "verdict" in result.table.column_names:
            verdicts = Counter(filter(None, result.table["verdict"].to_pylist()))
            counts = (f"{count:,} {verdict}" for verdict, count in verdicts.most_common())
            summary.append(f"Their labels, as claims: {', '.join(counts)}.")
        if "metrics" in result.extras:
            scores = result.rows("metrics")
            summary += [f"Against their labels ({scores[0]['protocol']}):", metrics_table(scores)]
        return summary

    def plot(self, result: Result) -> Figure:
        from snpselect.report.probability_plots import calls_plot

        return calls_plot(result)


def _by_parent(result: Result) -> Summary:
    calls = result.table.select(["parent", "status"]).to_pylist()
    counts = Counter(row["parent"] for row in calls if row["status"].startswith("assigned"))
    rows = [[name, f"{count:,}"] for name, count in sorted(counts.items())]
    return [TextTable(["parent", "samples"], rows)] if rows else []

"""`predict`: calls for new samples and, where they have labels, the frozen model's score."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from snpselect.core.context import Context
from snpselect.core.messages import collecting, counted, remark
from snpselect.core.settings.base import AnyCase, Settings, Share
from snpselect.models.settings import USUAL_MIN_CALL_RATE
from snpselect.report.grids import Summary, class_table, metrics_table
from snpselect.runtime.command import Analysis, Inputs

if TYPE_CHECKING:
    from snpselect.core.result import Result


class PredictSettings(Settings):
    min_probability: Share = Field(default=0.8, description="Below this a sample is uncertain.")
    min_call_rate: Share = Field(
        default=USUAL_MIN_CALL_RATE, description="Below this a sample is low_call_rate."
    )
    build: str | None = Field(
        default=None, description="Genome build of NEW; if it is the model's, positions match too."
    )
    absent: Annotated[Literal["auto", "ref", "missing"], AnyCase] = Field(
        default="auto", description="What a marker is that a VCF has no record of."
    )
    check_batch: bool = Field(
        default=True,
        description="Refuse a batch whose coding or scale seems not to be the model's.",
    )


class Predict(Analysis):
    """Assign the samples of NEW, which may be several files, to a model's classes.

    Markers are matched by name and alleles by letter. Each sample's status is assigned,
    uncertain, unknown or low_call_rate. Where NEW has labels, the model is scored too.

    \b
    Example:
      snpselect predict june.vcf.gz --model model.json -o calls.csv
    """

    settings = PredictSettings
    kind = "calls"
    companions = ("metrics", "classes", "confusion")
    companions_need_labels = True
    data_name = "NEW"
    several_files = True
    sources = "none"
    takes_model = True

    def compute(self, inputs: Inputs, settings: PredictSettings, context: Context) -> Result:
        from snpselect.core.result import Result
        from snpselect.evaluation.external import external_scores, state_model_doubts
        from snpselect.models.assign import assign, batches_to_check, side_by_side
        from snpselect.models.matching import align

        dataset = inputs.data
        model = inputs.model
        with collecting(dataset.caveats) as caveats:
            files = dataset.files()
            matched = [align(file, model, settings.build, settings.absent) for file in files]
            aligned = side_by_side(dataset, [file for file, _ in matched])
            sizes = [len(file.samples) for file in files]
            batches = batches_to_check(sizes, [not vouched for _, vouched in matched])
            if batches and not settings.check_batch:
                remark(
                    "Nothing checked that this batch is coded as the model's was "
                    "(--no-check-batch)."
                )
                batches = []
            table, scores = assign(
                aligned, model, settings.min_probability, settings.min_call_rate, batches
            )
            state_model_doubts(model)
            dataset.loci.state_transform(model.classifier.transform)
            extras = external_scores(dataset, model, table, scores) if len(dataset.labelled) else {}
        about = {
            "kind": dataset.kind,
            "doubtful_markers": model.about.doubtful_markers,
            "model_classes": len(model.classifier.classes),
            "statuses": dict(Counter(table["status"].to_pylist()).most_common()),
            "calibration": model.calibration.protocol,
        }
        return Result(self.kind, table, extras, about, caveats.ordered())

    def summary(self, result: Result) -> Summary:
        statuses = (f"{count:,} {status}" for status, count in result.about["statuses"].items())
        summary: Summary = [f"{counted(len(result.table), 'sample')}: {', '.join(statuses)}."]
        if assigned := Counter(filter(None, result.table["call"].to_pylist())):
            summary.append(class_table(dict(sorted(assigned.items()))))
        if "metrics" in result.extras:
            rows = result.rows("metrics")
            summary += [f"Against their labels ({rows[0]['protocol']}):", metrics_table(rows)]
        return summary

"""`qc`: keep the markers that are fit to select from, and report doubtful samples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from snpselect.core.context import Context
from snpselect.core.messages import counted
from snpselect.core.settings.base import Commas, Share
from snpselect.core.settings.steps import RunSettings
from snpselect.report.grids import Summary
from snpselect.runtime.command import Inputs, Step

if TYPE_CHECKING:
    from snpselect.core.arrays import Bools
    from snpselect.core.dataset import Dataset
    from snpselect.core.result import Result
    from snpselect.core.selection import Selection
    from snpselect.runtime.job import Job
    from snpselect.selection.qc import Chromosomes


class QcSettings(RunSettings):
    needs_labels = False

    min_call_rate: Share = Field(default=0.9, description="Least share of samples with a value.")
    min_maf: float = Field(default=0.01, ge=0, le=0.5, description="Least minor allele frequency.")
    max_alleles: int | None = Field(
        default=None, ge=2, description="Drop a locus with more alleles; 2 keeps only SNPs."
    )
    max_r2: Share | None = Field(
        default=None, description="Drop a SNP whose r² with a kept neighbour is above this."
    )
    window: int = Field(
        default=50, ge=1, le=2000, description="Kept neighbours that --max-r2 looks at."
    )
    chromosomes: Annotated[tuple[str, ...], Commas] = Field(
        default=(), description="Keep only these, such as 1-18,X."
    )
    exclude_chromosomes: Annotated[tuple[str, ...], Commas] = Field(
        default=(), description="Drop these."
    )
    sex_chromosomes: bool = Field(
        default=False, description="Keep X, Y, Z, W and MT, which can tell sexes and not classes."
    )
    min_sample_call_rate: Share = Field(
        default=0.9, description="Flag samples below this call rate."
    )
    min_kinship: float = Field(
        default=0.177,
        gt=0,
        le=0.5,
        description="Group samples from this kinship on (first degree).",
    )

    def select(
        self, dataset: Dataset, upstream: Sequence[Selection], context: Context
    ) -> Selection:
        from snpselect.selection.qc import MarkerLimits, keep_sound
        from snpselect.selection.runs import each_run

        if self.max_r2 is not None:
            dataset.loci.require_alleles(dataset, "--max-r2")
        chromosomes = self._chromosomes(dataset)
        limits = MarkerLimits(
            self.min_call_rate, self.min_maf, self.max_alleles, self.max_r2, self.window
        )
        keep = partial(keep_sound, dataset, chromosomes, limits, context)
        return each_run(keep, dataset, upstream, self, context)

    def _chromosomes(self, dataset: Dataset) -> Chromosomes:
        from snpselect.selection.qc import choose_chromosomes

        # Naming a chromosome is asking for it.
        sexed = self.sex_chromosomes or bool(self.chromosomes)
        return choose_chromosomes(dataset, self.chromosomes, self.exclude_chromosomes, sexed)

    def fit_for_baselines(self, dataset: Dataset) -> Bools | bool:
        if "chromosome" not in dataset.markers.column_names:
            return True
        chromosomes = self._chromosomes(dataset)
        return chromosomes.wanted & chromosomes.not_sexed

    def sentence(self) -> str:
        pruned = "" if self.max_r2 is None else f", and pruned at an r² of {self.max_r2:g}"
        text = (
            f"Markers were kept with a call rate of {self.min_call_rate:g} and, if genotypes, a "
            f"minor allele frequency of {self.min_maf:g}{pruned}{self.runs_in_words()}."
        )
        if self.sex_chromosomes or self.chromosomes:
            return text
        return f"{text} Any on chromosomes named X, Y, Z, W or MT were left out."


def _sample_table(data: Dataset, settings: QcSettings, context: Context) -> Result:
    from snpselect.explore.samples import flag_samples

    least = settings.min_sample_call_rate
    return flag_samples(data, least, settings.min_kinship, settings.seed, context)


def check_samples(data: Dataset, settings: QcSettings | None = None, **options: Any) -> Result:
    """The sample table of `qc`: call rates, duplicates, relatives and likely mislabels."""
    from snpselect.runtime.calls import calling

    with calling(QcSettings, settings, options) as (parsed, context):
        return _sample_table(data, parsed, context)


class Qc(Step):
    """Keep the sound markers of DATA, and report doubtful samples.

    Markers are kept by call rate, frequency, linkage and chromosome. NAME.samples.csv gives
    each sample's call rate, duplicates, close relatives and likely mislabel; pass it to --groups.

    \b
    Example:
      snpselect qc herd.bed --labels breeds.csv --max-r2 0.8 --chromosomes 1-18 -o qc.csv
    """

    settings = QcSettings
    kind = "samples"

    def functions(self) -> dict[str, Callable[..., Any]]:
        return super().functions() | {"check_samples": check_samples}

    def companion_kinds(self, output: Path, labelled: bool = True) -> dict[Path, str]:
        from snpselect.io.results import companion

        return {companion(output, self.kind): self.kind}

    def extras(self, job: Job, inputs: Inputs, made: Any, context: Context) -> dict[Path, Result]:
        from snpselect.io.results import companion

        return {companion(job.output, self.kind): _sample_table(inputs.data, job.settings, context)}

    def summary(self, result: Result) -> Summary:
        flags = ", ".join(f"{count:,} {flag}" for flag, count in result.about["flags"].items())
        return [f"Flags on {counted(len(result.table), 'sample')}: {flags}."]

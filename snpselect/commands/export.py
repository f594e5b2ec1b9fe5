"""`export`: a panel and its data, in other tools' formats."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from snpselect.catalogue import FORMATS, formats_that
from snpselect.core.context import Context
from snpselect.core.messages import SnpselectError
from snpselect.core.settings.base import AnyCase, Settings
from snpselect.runtime.command import Analysis, File, Inputs, Options

# No formats of data: a table of ours, and intervals.
_ASSAY = "assay"
_REGIONS = "bed"
_USUAL_FLANK = 100
_LONGEST_FLANK = 10_000
if TYPE_CHECKING:
    from snpselect.core.atomic import Outputs
    from snpselect.core.dataset import Dataset
    from snpselect.core.selection import Selection
    from snpselect.io.stamps import Stamps
    from snpselect.runtime.job import Job

    FormatName = str
else:
    FormatName = Literal[(*formats_that("write"), _ASSAY, _REGIONS)]


class ExportSettings(Settings):
    format: Annotated[FormatName, AnyCase] = Field(
        description="A marker list, the panel's data, a table for an assay order, or BED intervals."
    )
    stand_ins: int = Field(
        default=2, ge=0, le=20, description="assay: substitutes for each marker."
    )
    fasta: Path | None = Field(
        default=None, description="assay, bed: the genome, to check alleles and give sequences."
    )
    flank: Annotated[int, Field(ge=0, le=_LONGEST_FLANK)] | None = Field(
        default=None, description="Bases on each side [default: 100 for assay, 0 for bed]."
    )

    @model_validator(mode="after")
    def _for_this_format(self) -> Self:
        if self.format not in (_ASSAY, _REGIONS) and (self.fasta or self.flank is not None):
            raise ValueError("--fasta and --flank are for --format assay or bed.")
        if self.format == _ASSAY and self.flank is not None and not self.fasta:
            raise ValueError("--flank needs --fasta, to take the bases from.")
        return self


def export(
    data: Dataset,
    source: Selection,
    output: File,
    settings: ExportSettings | None = None,
    **options: Any,
) -> None:
    """Write a panel in another tool's format."""
    from snpselect.io.files import writing
    from snpselect.runtime.calls import calling
    from snpselect.runtime.job import Job

    command = Export("export")
    run = options.pop("run", None)
    with calling(ExportSettings, settings, options) as (parsed, context):
        inputs, _ = command.for_run(run, Inputs(data, [source]), context)
        job = Job(command, parsed, Path(output))
        job.require_own_files()
        with writing([Path(data.name), Path(source.name), *job.setting_files()]) as outputs:
            command.write(outputs, job, inputs, inputs.source, {}, context)


class Export(Analysis):
    """Write a panel for PLINK, an assay order or another tool.

    `extract` is a list for plink --extract. `plink`, `csv`, `vcf` and `genepop` are the panel's
    data. `assay` gives positions, alleles, class frequencies and stand-in markers; with --fasta,
    the sequences; and for genes, their effects and suggested reference genes. `bed` is the
    markers' intervals, for amplicon design.

    \b
    Example:
      snpselect export herd.bed --labels breeds.csv --from panel.csv --format assay -o order.csv
    """

    settings = ExportSettings
    sources = "one"
    by_run = True
    reported = False

    def compute(self, inputs: Inputs, settings: ExportSettings, context: Context) -> Selection:
        return inputs.source

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {self.name: export}

    def suffix(self, options: Options) -> str:
        name = str(options.get("format")).lower()
        if name == _REGIONS:
            return ".regions.bed"
        return FORMATS[name].export_suffix if name in FORMATS else ""

    def files(self, output: Path, settings: Any) -> list[Path]:
        from snpselect.io.records import sidecar

        if settings.format == _ASSAY:
            return super().files(output, settings)
        if settings.format == _REGIONS:
            if output.with_suffix(".bim").exists():
                raise SnpselectError(f"{output} is part of a PLINK set. Choose another name.")
            return [output]
        files = FORMATS[settings.format].files(output)
        return [*files, sidecar(files[0])]

    def write(
        self,
        outputs: Outputs,
        job: Job,
        inputs: Inputs,
        made: Any,
        stamps: Stamps,
        context: Context,
    ) -> None:
        from snpselect.evaluation.exposure import choosers_of_export
        from snpselect.explore.assay import assay_table
        from snpselect.explore.regions import region_lines
        from snpselect.io.export_records import write_export_record
        from snpselect.io.exports import write_lines
        from snpselect.io.results import write_result

        dataset = inputs.data
        selection = inputs.source.on(dataset.markers, dataset.name)
        markers = selection.single_run().markers
        if not len(markers):
            raise SnpselectError(f"{selection.name} has no markers to export.")
        settings = job.settings
        if settings.format == _ASSAY:
            flank = _USUAL_FLANK if settings.flank is None else settings.flank
            table = assay_table(
                dataset, selection, settings.stand_ins, settings.fasta, flank, context
            )
            write_result(outputs, job.output, table)
            return
        if settings.format == _REGIONS:
            lines = region_lines(dataset, markers, settings.fasta, settings.flank or 0)
            write_lines(outputs, job.output, lines)
            return
        FORMATS[job.settings.format].write(outputs, job.output, dataset, markers)
        choosers = choosers_of_export(dataset, selection, context)
        write_export_record(outputs, job.main_file, dataset.markers.take(markers), choosers)

"""`export`: a panel and its data, in other tools' formats."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from snpselect.catalogue import FORMATS, formats_that
from snpselect.core.context import Context
from snpselect.core.messages import SnpselectError
from snpselect.core.settings.base import AnyCase, Settings
from snpselect.runtime.command import Analysis, File, Inputs, Options

# No file format, but a table of ours.
_ASSAY = "assay"
if TYPE_CHECKING:
    from snpselect.core.atomic import Outputs
    from snpselect.core.dataset import Dataset
    from snpselect.core.selection import Selection
    from snpselect.io.stamps import Stamps
    from snpselect.runtime.job import Job

    FormatName = str
else:
    FormatName = Literal[(*formats_that("write"), _ASSAY)]


class ExportSettings(Settings):
    format: Annotated[FormatName, AnyCase] = Field(
        description="A marker list, the panel's data, or a table for an assay order."
    )
    stand_ins: int = Field(
        default=2, ge=0, le=20, description="assay: substitutes for each marker."
    )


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
        with writing([Path(data.name), Path(source.name)]) as outputs:
            command.write(outputs, job, inputs, inputs.source, {}, context)


class Export(Analysis):
    """Write a panel for PLINK, an assay order or another tool.

    `extract` is a list for plink --extract. `plink`, `csv`, `vcf` and `genepop` are the panel's
    data. `assay` gives positions, alleles, class frequencies and stand-in markers; for genes, their
    effects and suggested reference genes.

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
        return FORMATS[name].export_suffix if name in FORMATS else ""

    def files(self, output: Path, settings: Any) -> list[Path]:
        from snpselect.io.records import sidecar

        if settings.format == _ASSAY:
            return super().files(output, settings)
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
        from snpselect.io.export_records import write_export_record
        from snpselect.io.results import write_result

        dataset = inputs.data
        selection = inputs.source.on(dataset.markers, dataset.name)
        markers = selection.single_run().markers
        if not len(markers):
            raise SnpselectError(f"{selection.name} has no markers to export.")
        if job.settings.format == _ASSAY:
            table = assay_table(dataset, selection, job.settings.stand_ins, context)
            write_result(outputs, job.output, table)
            return
        FORMATS[job.settings.format].write(outputs, job.output, dataset, markers)
        choosers = choosers_of_export(dataset, selection, context)
        write_export_record(outputs, job.main_file, dataset.markers.take(markers), choosers)

"""`convert`: any data file, with its labels, as Parquet or as a PLINK set."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from snpselect.core.context import Context
from snpselect.core.messages import SnpselectError, notice
from snpselect.core.settings.base import Settings
from snpselect.core.settings.inputs import InputSettings
from snpselect.runtime.command import Analysis, File, Inputs, Options

if TYPE_CHECKING:
    from snpselect.core.atomic import Outputs
    from snpselect.core.dataset import Dataset
    from snpselect.io.stamps import Stamps
    from snpselect.runtime.job import Job


def convert(
    path: File | Sequence[File], output: File, settings: InputSettings | None = None, **options: Any
) -> None:
    """`read`, then save as Parquet or, if the name ends in .bed, as a PLINK set."""
    from snpselect.runtime.calls import calling, paths_of
    from snpselect.runtime.job import Job
    from snpselect.runtime.perform import perform

    with calling(InputSettings, settings, options) as (parsed, context):
        job = Job(
            Convert("convert"), Settings(), Path(output), data=tuple(paths_of(path)), reading=parsed
        )
        perform(job, context)


def _is_plink(output: Path) -> bool:
    return output.suffix == ".bed"


class Convert(Analysis):
    """Store DATA as Parquet, with its labels and groups, or as a PLINK set.

    Every command reads every format, so this is never required. It saves parsing a large text
    file again, and repeating the flags that say how to read it. Several files of expression,
    such as one for each sample, are joined.

    With -o NAME.bed, a file of any size is streamed, and later commands read the calls on demand.

    \b
    Example:
      snpselect convert FinalReport.txt --labels breeds.xlsx -o herd.parquet
      snpselect convert cohort.vcf.gz -o cohort.bed
    """

    several_files = True
    sources = "none"
    reported = False

    def compute(self, inputs: Inputs, settings: Settings, context: Context) -> Dataset:
        return inputs.data

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {self.name: convert}

    def suffix(self, options: Options) -> str:
        return ".parquet"

    def files(self, output: Path, settings: Settings) -> list[Path]:
        from snpselect.io.formats.bed import plink_files
        from snpselect.io.records import is_parquet, sidecar

        if _is_plink(output):
            return [*plink_files(output), sidecar(output)]
        if not is_parquet(output):
            raise SnpselectError(
                f"{output}: end the name in .parquet, or in .bed for a PLINK set. "
                "For CSV, see `export`."
            )
        return [output]

    def spill(self, output: Path) -> Path | None:
        from snpselect.io.files import nearest_folder

        return nearest_folder(output) if _is_plink(output) else None

    def write(
        self,
        outputs: Outputs,
        job: Job,
        inputs: Inputs,
        made: Dataset,
        stamps: Stamps,
        context: Context,
    ) -> None:
        import numpy as np

        from snpselect.io.export_records import write_export_record
        from snpselect.io.formats.bed import write_plink_in_order

        if not _is_plink(job.output):
            super().write(outputs, job, inputs, made, stamps, context)
            return
        write_plink_in_order(outputs, job.output, made, np.arange(made.n_markers))
        if made.chosen_by:
            write_export_record(outputs, job.output, made.markers, made.chosen_by)
        if len(made.labelled):
            notice(
                "A PLINK set holds labels only as family IDs, and no groups, batches or parents. "
                "Give later commands the same --labels and --groups, or --label-column family."
            )

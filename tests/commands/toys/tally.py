"""A toy command."""

from collections import Counter

from pydantic import Field

from snpselect.core.settings.base import Settings
from snpselect.runtime.command import Analysis


class TallySettings(Settings):
    times: int = Field(default=1, description="Count each sample this many times.")


class Tally(Analysis):
    """Count the samples of each class in DATA."""

    settings = TallySettings
    kind = "tally"
    sources = "none"
    wording = "The samples of each class were counted."

    def compute(self, inputs, settings, context):
        import pyarrow as pa

        from snpselect.core.result import Result

        sizes = Counter(list(inputs.data.labels) * settings.times)
        return Result(self.kind, pa.table({"class": list(sizes), "samples": list(sizes.values())}))

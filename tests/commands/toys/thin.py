"""A toy selection step."""

from pydantic import Field

from snpselect.core.settings.steps import RunSettings
from snpselect.runtime.command import Step


class ThinSettings(RunSettings):
    every: int = Field(default=2, description="Keep one marker in this many.")

    def select(self, dataset, upstream, context):
        import numpy as np

        from snpselect.selection.runs import each_run

        def choose(start):
            return start.finish(np.arange(0, len(start.candidates), self.every))

        return each_run(choose, dataset, upstream, self, context)

    def sentence(self):
        return f"One marker in {self.every} was kept."


class Thin(Step):
    """Keep evenly spaced markers of DATA."""

    settings = ThinSettings

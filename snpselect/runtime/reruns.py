"""Running a config's jobs in order, passing over those whose inputs and settings are unchanged."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path

from snpselect.core.context import Context, Progress
from snpselect.core.messages import SnpselectError, listing, warn
from snpselect.io.ownership import own_record
from snpselect.report.contents import require_own_report
from snpselect.runtime.config import Config
from snpselect.runtime.job import Job
from snpselect.runtime.ledger import Ledger
from snpselect.runtime.locks import run_lock
from snpselect.runtime.options import PATH_KEYS
from snpselect.runtime.perform import DataCache, Outcome, perform
from snpselect.runtime.session import session

REPORT = "report.html"
DONE = "done"
UP_TO_DATE = "up to date"
WOULD_RUN = "would run"

Listener = Callable[[str, str, Outcome | None], None]


def run_config(
    config: Config,
    dry_run: bool = False,
    progress: Progress | None = None,
    listener: Listener | None = None,
) -> dict[str, str]:
    """Returns what became of each step."""
    with ExitStack() as stack:
        if not dry_run:
            stack.enter_context(run_lock(config.out))
        return _Run(config, dry_run, progress, listener, stack).finish()


class _Run:
    def __init__(
        self,
        config: Config,
        dry_run: bool,
        progress: Progress | None,
        listener: Listener | None,
        stack: ExitStack,
    ) -> None:
        self.config = config
        self.dry_run = dry_run
        self.progress = progress
        self.listener = listener
        self.stack = stack
        self.ledger = Ledger(config.out)
        self.own = self.ledger.written()
        self.cache = DataCache()
        self.states: dict[str, str] = {}
        # The outputs of steps that a dry run would redo.
        self.changing: set[Path] = set()

    def finish(self) -> dict[str, str]:
        jobs = self.config.jobs
        report = self.config.out / REPORT
        reported = self.config.report and any(job.command.reported for job in jobs.values())
        for job in jobs.values():
            self._require_own_files(job)
        if reported and report.resolve() not in self.own:
            require_own_report(report)

        for name, job in jobs.items():
            work = partial(self._perform, job)
            self._step(name, self._settings(job), job.inputs(), job.outputs(), work)
        if reported:
            results = [path for job in jobs.values() for path in job.outputs()]
            self._step(REPORT, None, results, [report], partial(self._report, results))
        return self.states

    def _require_own_files(self, job: Job) -> None:
        """A run names its files itself, so one that is there already may be the user's."""
        job.require_own_files(self.own)
        if own_record(job.main_file):
            return
        for path in filter(None, [job.main_file, job.plot, job.history]):
            if path.exists() and path.resolve() not in self.own and not own_record(path):
                raise SnpselectError(
                    f"{path} would be overwritten, and snpselect did not write it. Move it "
                    "away, or choose another --out."
                )

    def _settings(self, job: Job) -> list[object]:
        return [
            job.command.name,
            job.settings.model_dump(),
            sorted(job.settings.model_fields_set),
            job.reading.model_dump(exclude=set(PATH_KEYS)),
            [key for key in PATH_KEYS if getattr(job.reading, key, None) or key in job.lists],
            job.run,
            [path.stem for path in job.sources],
            [os.path.relpath(path, self.config.out) for path in job.outputs()],
        ]

    def _step(
        self,
        name: str,
        settings: object,
        inputs: list[Path],
        outputs: list[Path],
        work: Callable[[], Outcome | None],
    ) -> None:
        stamp = self.ledger.stamp(settings, inputs)
        outcome = None
        if self.ledger.is_current(name, stamp) and self.changing.isdisjoint(inputs):
            self.states[name] = UP_TO_DATE
        elif self.dry_run:
            self.states[name] = WOULD_RUN
            self.changing.update(outputs)
        else:
            outcome = work()
            self.states[name] = DONE
            if changed := self.ledger.changed(inputs):
                warn(f"{listing(changed)} changed during this run. Run it again, to catch up.")
                stamp = None
            self.ledger.record(name, stamp, outputs, outcome.written if outcome else outputs)
        if self.listener:
            self.listener(name, self.states[name], outcome)

    @cached_property
    def context(self) -> Context:
        """No cluster is started for a run with nothing to do."""
        return self.stack.enter_context(session(self.config.execution, self.progress))

    def _perform(self, job: Job) -> Outcome:
        return perform(job, self.context, self.config.execution.checkpoint, self.cache, self.own)

    def _report(self, results: list[Path]) -> None:
        from snpselect.report.page import write_page

        write_page(self.config.out, self.config.out / REPORT, only=filter(Path.exists, results))

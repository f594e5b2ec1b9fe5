"""Running a config's jobs in order, passing over those whose inputs and settings are unchanged."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from snpselect.formats.files import writing
from snpselect.formats.records import file_digest
from snpselect.pipeline.config import Config
from snpselect.pipeline.job import Job
from snpselect.pipeline.options import PATH_KEYS
from snpselect.pipeline.perform import DataCache, Outcome, perform
from snpselect.pipeline.session import session
from snpselect.settings.context import Context, Progress
from snpselect.settings.recipe import digest_of
from snpselect.version import code_digest

STATE_FILE = ".snpselect-run.json"
REPORT = "report.html"
DONE, UP_TO_DATE, WOULD_RUN = "done", "up to date", "would run"
Listener = Callable[[str, str, Outcome | None], None]


class Ledger:
    """For each step, digests of what went in and what came out."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.entries, self._digests = folder, dict[str, Any](), dict[object, str]()
        with suppress(OSError, ValueError, TypeError):  # Without it, everything is simply redone.
            self.entries = dict(json.loads((folder / STATE_FILE).read_text()))

    def digest(self, path: Path) -> str | None:
        if not path.is_file():
            return None
        facts = path.stat()
        key = path, facts.st_ino, facts.st_size, facts.st_ctime_ns
        if key not in self._digests:
            self._digests[key] = file_digest(path)
        return self._digests[key]

    def entry(
        self, settings: object, inputs: Iterable[Path], outputs: Iterable[Path]
    ) -> dict[str, Any]:
        made = {os.path.relpath(path, self.folder): self.digest(path) for path in outputs}
        return {
            "inputs": digest_of([code_digest(), settings, [self.digest(path) for path in inputs]]),
            "outputs": made,
        }

    def record(self, name: str, entry: dict[str, Any]) -> None:
        self.entries[name] = entry
        with writing() as outputs:
            outputs.draft(self.folder / STATE_FILE).write_text(json.dumps(self.entries, indent=1))


def run_config(
    config: Config,
    dry_run: bool = False,
    progress: Progress | None = None,
    listener: Listener | None = None,
) -> dict[str, str]:
    """Returns what became of each step."""
    ledger, cache, states, changing = Ledger(config.out), DataCache(), {}, set[Path]()
    contexts: list[Context] = []

    def step(
        name: str,
        settings: object,
        inputs: list[Path],
        outputs: list[Path],
        work: Callable[[], Outcome | None],
    ) -> None:
        entry, outcome = ledger.entry(settings, inputs, outputs), None
        if ledger.entries.get(name) == entry and changing.isdisjoint(inputs):
            states[name] = UP_TO_DATE
        elif dry_run:
            states[name] = WOULD_RUN
            changing.update(outputs)
        else:
            states[name], outcome = DONE, work()
            # The inputs as they were before the work: one that changed meanwhile shows next time.
            ledger.record(name, ledger.entry(settings, [], outputs) | {"inputs": entry["inputs"]})
        if listener:
            listener(name, states[name], outcome)

    def do(job: Job) -> Outcome:
        if not contexts:  # No cluster is started for a run with nothing to do.
            contexts.append(stack.enter_context(session(config.execution, progress)))
        return perform(job, contexts[0], config.execution.checkpoint, cache)

    def make_report() -> None:
        from snpselect.report.page import write_report

        write_report(
            config.out,
            config.out / REPORT,
            only=filter(
                Path.exists, (path for job in config.jobs.values() for path in job.outputs())
            ),
        )

    with ExitStack() as stack:
        for name, job in config.jobs.items():
            reading = job.reading.model_dump(exclude=set(PATH_KEYS))
            roles = [
                key for key in PATH_KEYS if getattr(job.reading, key, None) or key in job.lists
            ]
            settings = [
                job.command,
                job.settings.model_dump(),
                sorted(job.settings.model_fields_set),
                reading,
                roles,
                job.run,
                [path.stem for path in job.sources],
            ]
            step(name, settings, job.inputs(), job.outputs(), lambda job=job: do(job))  # type: ignore[misc]
    if config.report and any(
        job.command not in ("convert", "export") for job in config.jobs.values()
    ):
        step(
            REPORT,
            None,
            [path for job in config.jobs.values() for path in job.outputs()],
            [config.out / REPORT],
            make_report,
        )
    return states

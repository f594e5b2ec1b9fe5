"""The thread count, for logs: it is the first thing to check when a job is slow."""

import sys

from snpselect.messages import counted, notice
from snpselect.pipeline.threads import granted_cpus, in_batch_job
from snpselect.settings.execution import ExecutionSettings


def note_threads(settings: ExecutionSettings, long: bool) -> None:
    if not (in_batch_job() or settings.scheduler or (long and not sys.stderr.isatty())):
        return
    threads = counted(settings.threads or granted_cpus(), "thread")
    reason = "as asked" if settings.threads else "one for each CPU granted"
    notice(f"Using {threads} on this machine, {reason}.")

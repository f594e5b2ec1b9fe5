"""Setting up the context that steps run in."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pyarrow as pa

from snpselect.core.context import Context, Progress
from snpselect.core.messages import counted, notice
from snpselect.core.settings.execution import ExecutionSettings
from snpselect.io.pipes import keeping_pipes
from snpselect.runtime.native_threads import one_native_thread
from snpselect.runtime.threads import Threads, granted_cpus, in_batch_job


@contextmanager
def session(settings: ExecutionSettings, progress: Progress | None = None) -> Iterator[Context]:
    """BLAS gets one thread inside each of ours, which also keeps its sums the same at any count."""
    threads = settings.threads or granted_cpus()
    with ExitStack() as stack:
        # Arrow comes first, or it would take OpenMP's limit for its own default.
        stack.callback(pa.set_cpu_count, pa.cpu_count())
        pa.set_cpu_count(threads)
        stack.enter_context(one_native_thread)
        stack.enter_context(keeping_pipes())
        if settings.scheduler:
            from snpselect.runtime.cluster import Cluster, dask_client

            client, check = stack.enter_context(dask_client(settings))
            workers: Threads = Cluster(threads, client, check)
        else:
            workers = Threads(threads)
        stack.callback(workers.close)
        yield Context(workers, progress or Progress())


def note_threads(settings: ExecutionSettings, long: bool) -> None:
    """For logs: the thread count is the first thing to check when a job is slow."""
    if not (in_batch_job() or settings.scheduler or (long and not sys.stderr.isatty())):
        return
    threads = counted(settings.threads or granted_cpus(), "thread")
    reason = "as asked" if settings.threads else "one for each CPU granted"
    notice(f"Using {threads} on this machine, {reason}.")

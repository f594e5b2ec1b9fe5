"""Setting up the context that steps run in."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pyarrow as pa

from snpselect.formats.pipes import keeping_pipes
from snpselect.pipeline.native_threads import one_native_thread
from snpselect.pipeline.threads import Threads, granted_cpus
from snpselect.settings.context import Context, Progress
from snpselect.settings.execution import ExecutionSettings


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
            from snpselect.pipeline.cluster import Cluster, dask_client

            client, check = stack.enter_context(dask_client(settings))
            workers: Threads = Cluster(threads, client, check)
        else:
            workers = Threads(threads)
        stack.callback(workers.close)
        yield Context(workers, progress or Progress())

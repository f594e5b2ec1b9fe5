"""Setting up the context that steps run in."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import pyarrow as pa
from threadpoolctl import threadpool_limits

from snpselect.pipeline.threads import Threads, granted_cpus
from snpselect.settings.context import Context, Progress
from snpselect.settings.execution import ExecutionSettings


@contextmanager
def session(settings: ExecutionSettings, progress: Progress | None = None) -> Iterator[Context]:
    """BLAS gets one thread inside each of ours, which also keeps its sums the same at any count."""
    threads = settings.threads or granted_cpus()
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        stack.callback(pa.set_cpu_count, pa.cpu_count())
        pa.set_cpu_count(threads)
        if settings.scheduler:
            from snpselect.pipeline.cluster import Cluster, dask_client

            workers: Threads = Cluster(threads, stack.enter_context(dask_client(settings)))
        else:
            workers = Threads(threads)
        stack.callback(workers.close)
        yield Context(workers, progress or Progress())

"""Working on the blocks of a stream on several threads, in their order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import pyarrow as pa

# One thread reads for them all, and can't keep more busy.
_MOST_THREADS = 8


def in_order[Block, Outcome](
    work: Callable[[Block], Outcome], blocks: Iterable[Block]
) -> Generator[Outcome]:
    """A few blocks ahead, on Arrow's share of the threads."""
    threads = min(pa.cpu_count(), _MOST_THREADS)
    if threads == 1:
        yield from map(work, blocks)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Outcome]] = deque()
        for block in blocks:
            pending.append(pool.submit(work, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

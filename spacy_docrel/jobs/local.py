"""Running batches on this machine's cores."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from threading import Thread

import torch

from ..errors import DocRelError
from .work import Batch, Job, Result, process

# Enough for the other workers to go on while one has a long document.
_WAITING_PER_WORKER = 8


def run_locally(job: Job, workers: int | None, batches: Iterator[Batch]) -> Iterator[Result]:
    """By default with a worker for each core. A single batch, or a GPU, needs none."""
    workers = workers or (1 if job.gpu_id >= 0 else torch.get_num_threads())
    first = list(islice(batches, workers))
    if len(first) < 2:
        yield from (process(job, batch) for batch in chain(first, batches))
        return
    # A fork shares the loaded model, but is safe only on Linux and without CUDA.
    start = "fork" if sys.platform == "linux" and job.gpu_id < 0 else "spawn"
    pool = ProcessPoolExecutor(len(first), multiprocessing.get_context(start), _start_worker)
    waiting: deque[Future[Result]] = deque()
    try:
        for batch in chain(first, batches):
            waiting.append(pool.submit(process, job, batch))
            while waiting and (waiting[0].done() or len(waiting) >= _WAITING_PER_WORKER * workers):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool as error:
        raise DocRelError(
            "A worker was killed, perhaps for lack of memory. Run the command again, with fewer "
            "--workers if need be. With --output it goes on where it stopped."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)

"""Running batches on a Ray cluster. This machine reads and writes, so no file need be shared."""

import logging
import os
import pickle
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import DocRelError, import_extra
from ..pipeline import STARTER
from .work import Batch, Job, Result, process

# Each round is a dataset of its own, so that an input of any size passes in bounded memory.
_ROUND_PER_WORKER = 64


def for_cluster(job: Job) -> Job:
    """Workers start in other folders, and this machine needs no GPU."""
    if job.model and job.model != STARTER and Path(job.model).exists():
        job = replace(job, model=str(Path(job.model).absolute()))
    return replace(job, gpu_id=-1)


def run_on_ray(job: Job, address: str, on_gpu: bool, batches: Iterator[Batch]) -> Iterator[Result]:
    """A task for each batch, on one CPU or one GPU. Ray runs a task again if its worker dies."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    data = import_extra("ray.data", "ray", "--ray")
    ray = import_extra("ray", "ray", "--ray")
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise DocRelError(f"Cannot reach a Ray cluster at {address!r}: {error}") from error
    try:
        context = data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        # Ray numbers a task's GPU 0, and would by default end its process, model and all.
        task = partial(_process_row, replace(job, gpu_id=0 if on_gpu else -1))
        needs = {"num_gpus": 1, "max_calls": 0} if on_gpu else {"num_cpus": 1}
        while rows := _next_round(batches, ray.cluster_resources(), "GPU" if on_gpu else "CPU"):
            dataset = data.from_items(rows, override_num_blocks=len(rows)).map(task, **needs)
            yield from (pickle.loads(row["result"]) for row in dataset.iter_rows())
    except ray.exceptions.RayError as error:
        raise DocRelError(
            "The Ray job failed. Every node needs this release of spacy-docrel, and the model "
            f"under the same name or path. The cause: {str(error).strip().splitlines()[-1]}"
        ) from error
    finally:
        ray.shutdown()


def _next_round(batches: Iterator[Batch], resources: dict[str, float], kind: str) -> list[Any]:
    # A cluster that scales itself may have no workers until there are tasks.
    count = _ROUND_PER_WORKER * max(1, int(resources.get(kind, 0)))
    return [{"batch": pickle.dumps(batch)} for batch in islice(batches, count)]


def _process_row(job: Job, row: dict[str, bytes]) -> dict[str, bytes]:
    return {"result": pickle.dumps(process(job, pickle.loads(row["batch"])))}

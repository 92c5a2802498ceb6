"""The yardstick, and the time and peak memory of calls and of commands. Linux only."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from spacy.tokens import Doc
from thinc.api import get_torch_default_device


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    ratio: float | None = None
    documents: int = 0

    def __str__(self) -> str:
        time = f"{self.seconds:.1f} s" if self.ratio is None else f"{self.ratio:.2f}"
        if self.documents:
            time += f", {1000 * self.seconds / self.documents:.1f} ms"
        return f"{time} ({self.megabytes:,.0f} MB)"


class Yardstick:
    """The Hugging Face encoder in float32, on one unmarked document or window at a time."""

    def __init__(self, name: str) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self._model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
        self._model.to(get_torch_default_device())

    @torch.inference_mode()
    def seconds(self, docs: Iterable[Doc]) -> float:
        """Tokenizing is not counted."""
        texts = [doc.text for doc in docs]
        found = self._tokenizer(
            texts, max_length=512, truncation=True, return_overflowing_tokens=True
        )
        windows = [torch.tensor([ids], device=self._model.device) for ids in found["input_ids"]]
        return timed(lambda: [self._model(ids) and None for ids in windows])

    def compare(self, groups: Sequence[Sequence[Doc]], runs: Iterable[Callable[[], Any]]) -> Cost:
        """Takes turns with the runs, a group of documents each, so that noise hits both alike."""
        ours = theirs = 0.0
        forget_peak_memory()
        for group, run in zip(groups, runs, strict=True):
            theirs += self.seconds(group)
            ours += timed(run)
        return Cost(ours, peak_memory(), ours / theirs, sum(map(len, groups)))


def timed(run: Callable[[], Any]) -> float:
    start = time.perf_counter()
    run()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def forget_peak_memory() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def peak_memory(process: int | str = "self") -> float:
    """In MB. A process that has ended has none."""
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) / 1024 if found else 0.0


def run_python(*arguments: Any) -> Cost:
    """The wall time of a new process, and the peak memory of that process without its workers."""
    start, peak = time.perf_counter(), 0.0
    # The system's own figure for a child would count the memory of this process too.
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL
    ) as child:
        while child.poll() is None:
            peak = max(peak, peak_memory(child.pid))
            time.sleep(0.02)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return Cost(time.perf_counter() - start, peak)


def use_cores(count: int) -> None:
    """For this process, and for those that it starts."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])
    os.environ["OMP_NUM_THREADS"] = str(count)
    torch.set_num_threads(count)

"""`docrel extract` with workers, bad documents, kills and a Ray cluster."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from spacy_docrel.jobs import work
from spacy_docrel.jobs.models import Model

JOURNAL = Path("out.jsonl.docrel-journal")


def corpus(count):
    return [{"id": str(n), "text": f"Ada saw London {n} times.", "n": n} for n in range(count)]


def read(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.fixture
def extract(docrel, models):
    return lambda *args: docrel("extract", *args, "--model", models / "full")


@pytest.fixture
def start(models, docrel):
    """Starts the command in a process of its own."""
    with contextlib.ExitStack() as stack:

        def run(*args):
            command = [
                sys.executable,
                "-m",
                "spacy_docrel",
                "extract",
                "-m",
                models / "full",
                *args,
            ]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
            stack.callback(process.kill)
            return process

        yield run


def wait_for(condition, process):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def has_begun():
    return JOURNAL.exists() and JOURNAL.stat().st_size > 150_000


def test_workers_give_what_one_process_gives(extract, jsonl):
    source = jsonl("in.jsonl", *corpus(100))
    one, three = (extract(source, "--workers", count).records for count in (1, 3))
    assert one == three and [record["n"] for record in one] == [*range(100)]


@pytest.mark.parametrize("workers", [1, 2])
def test_bad_documents_are_named_and_the_rest_are_written(extract, jsonl, workers, monkeypatch):
    records = corpus(70)
    records[1] = {"txt": "Ada"}
    records[40]["entities"] = [{"mentions": [{"start": 0, "end": 99}]}]
    records[41]["text"] = "boom"
    pipe = Model.pipe
    monkeypatch.setattr(
        Model,
        "pipe",
        lambda model, docs: pipe(model, (d if d.text != "boom" else 1 / 0 for d in docs)),
    )
    Path("latin.txt").write_bytes(b"caf\xe9")
    arguments = "latin.txt", jsonl("in.jsonl", *records), "-o", "out.jsonl", "--workers", workers
    outcome = extract(*arguments)
    assert outcome.status == 3
    assert [record["n"] for record in read("out.jsonl")] == sorted({*range(70)} - {1, 40, 41})
    causes = ["latin.txt is not UTF-8", "line 2: text is", "line 41: entities", "line 42: ZeroDiv"]
    *lines, summary = outcome.err.splitlines()
    assert all(cause in line for cause, line in zip(causes, lines, strict=True))
    assert summary == "Read 67 documents, and skipped 4."
    assert extract(*arguments, "--skip-invalid").status == 0


def test_a_line_that_cannot_be_decoded_spoils_no_other(extract):
    lines = [b'{"text": "Ada", "data": 1, "predictions": []}', b'{"text": "caf\xe9"}', b"[" * 10**5]
    Path("in.jsonl").write_bytes(b"\n".join([*lines, lines[0]]))
    outcome = extract("in.jsonl", "--skip-invalid")
    assert len(outcome.records) == 2
    assert (
        "line 2: This is not UTF-8" in outcome.err and "line 3: This JSON is nested" in outcome.err
    )


def test_an_earlier_output_stays_if_every_document_fails(extract, jsonl):
    Path("out.jsonl").write_text("earlier")
    assert "text is missing" in extract(jsonl("in.jsonl", {"a": 1}), "-o", "out.jsonl").error
    assert Path("out.jsonl").read_text() == "earlier" and not JOURNAL.exists()


def test_an_input_is_not_replaced_by_a_part_of_itself(extract, jsonl):
    source = jsonl("in.jsonl", {"a": 1}, *corpus(1))
    assert "would lose" in extract(source, "-o", source).error
    assert len(read(source)) == 2


def test_a_killed_job_goes_on_with_nothing_lost_or_doubled(start, extract, jsonl):
    source = jsonl("in.jsonl", *corpus(600))
    Path("out.jsonl").write_text("earlier")
    process = start(source, "-o", "out.jsonl", "--workers", "2")
    wait_for(has_begun, process)
    process.kill()
    # This ends only once the workers have, which share the pipe.
    process.communicate(timeout=30)
    assert Path("out.jsonl").read_text() == "earlier"
    JOURNAL.write_bytes(JOURNAL.read_bytes()[:-7])
    assert "from the run that was stopped" in extract(source, "-o", "out.jsonl").err
    assert read("out.jsonl") == extract(source).records
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", "out.jsonl"]


@pytest.mark.parametrize(
    ("changed", "options", "kept"), [(None, [], 64), (40, [], 32), (None, ["--threshold", 1], 0)]
)
def test_only_results_for_the_same_input_and_settings_are_kept(
    extract, jsonl, monkeypatch, changed, options, kept
):
    records, annotate = corpus(100), work._annotate

    def interrupted(model, parcels, result):
        if parcels[0].place.endswith("line 65"):
            raise KeyboardInterrupt
        return annotate(model, parcels, result)

    with monkeypatch.context() as patch:
        patch.setattr(work, "_annotate", interrupted)
        assert extract(jsonl("in.jsonl", *records), "-o", "out.jsonl", "--workers", 1).status
    if changed:
        records[changed]["text"] = "London saw Ada."
    source = jsonl("in.jsonl", *records)
    outcome = extract(source, "-o", "out.jsonl", *options)
    assert outcome.err == (
        f"Kept {kept} documents from the run that was stopped.\n" if kept else ""
    )
    assert read("out.jsonl") == extract(source, *options).records


def test_a_worker_that_dies_is_one_message(extract, jsonl, monkeypatch):
    monkeypatch.setattr(work, "_annotate", lambda *_: os.kill(os.getpid(), signal.SIGKILL))
    assert "A worker was killed" in extract(jsonl("in.jsonl", *corpus(70)), "--workers", 2).error


def test_a_pipeline_is_loaded_anew_before_its_vocabulary_grows_large(extract, jsonl, monkeypatch):
    source = jsonl("in.jsonl", *corpus(70))
    expected, load, loads = extract(source).records, work.load_model, []
    monkeypatch.setattr(work, "_MOST_STRINGS", 10)
    monkeypatch.setattr(work, "load_model", lambda *a, **k: loads.append(a) or load(*a, **k))
    assert extract(source, "--workers", 1).records == expected and len(loads) == 3


@pytest.mark.parametrize("suffix", [".parquet", ".spacy", ".jsonl.gz"])
def test_other_files_hold_the_same_documents(extract, docrel, jsonl, suffix):
    source = jsonl("in.jsonl", *corpus(40))
    assert docrel("convert", source, "-o", f"in{suffix}").status == 0
    assert extract(f"in{suffix}", "-o", f"out{suffix}").status == 0
    assert [record["n"] for record in docrel("convert", f"out{suffix}", "-o", "-").records] == [
        *range(40)
    ]


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    """Two nodes on the loopback address, with one CPU each."""
    home = tmp_path_factory.mktemp("home")
    # Without this file Ray asks cloud metadata servers where it runs, even with reports off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    nodes = pytest.importorskip("ray.cluster_utils").Cluster()
    settings = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
    try:
        nodes.add_node(include_dashboard=False, **settings)
        nodes.add_node(**settings)
        yield nodes
    finally:
        nodes.shutdown()


def busy_workers(node):
    import psutil

    (raylet,) = node.all_processes["raylet"]
    with contextlib.suppress(psutil.Error):
        children = psutil.Process(raylet.process.pid).children()
        return [child for child in children if "".join(child.cmdline()).startswith("ray::Map")]


def test_a_ray_cluster_gives_the_same_though_a_worker_is_killed(
    cluster, start, extract, docrel, jsonl
):
    assert cluster.address.startswith("127.0.0.1:")
    source = jsonl("in.jsonl", *corpus(500))
    assert docrel("convert", source, "-o", "in.parquet").status == 0
    process = start("in.parquet", "-o", "out.jsonl", "--ray", cluster.address)
    for node in cluster.list_all_nodes():
        wait_for(lambda node=node: busy_workers(node), process)
    wait_for(has_begun, process)
    wait_for(lambda: busy_workers(node), process)[0].kill()
    errors = process.communicate(timeout=180)[1]
    assert process.returncode == 0, errors
    assert read("out.jsonl") == extract(source, "--workers", 1).records

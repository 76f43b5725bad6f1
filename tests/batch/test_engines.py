"""Whole runs of `rewrite --input`: killed, from Parquet, and on Ray clusters that these tests start."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from querylift import handbook

TURNS = [json.loads(line) for line in handbook.TURNS.read_text(encoding="utf-8").splitlines()]
COMMAND = [sys.executable, "-m", "querylift", "rewrite"]
HOLD_CLUSTER = """
import sys
from querylift.batch.ray_cluster import cluster
with cluster(cpus=2):
    import ray
    print(ray.get_runtime_context().gcs_address, flush=True)
    sys.stdin.read()
"""
# A gate that notes which process loads it and which calls it, and hangs on a chosen query.
GATE = """
import os, time
def note(what):
    with open("gate.log", "a") as log:
        log.write(f"{what} {os.getpid()}\\n")
def gate(query, history):
    note("call")
    time.sleep(600 if query == os.environ.get("HANG_ON") else 0)
    return 0.0
note("load")
"""


def write_rows(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def decisions(records):
    """Records without their timings."""
    if isinstance(records, str):
        records = map(json.loads, Path(records).read_text(encoding="utf-8").splitlines())
    return [
        {**record, "ms": 0, "trace": [{**event, "ms": 0} for event in record.get("trace") or ()]} for record in records
    ]


def run(*arguments):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, encoding="utf-8", timeout=300)


@pytest.fixture
def parquet():
    return pytest.importorskip("pyarrow.parquet", reason="needs the parquet extra")


@pytest.fixture
def write_parquet(parquet):
    import pyarrow

    return lambda path, rows: parquet.write_table(pyarrow.Table.from_pylist(rows), path, row_group_size=7)


@pytest.fixture
def gate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("gate.py").write_text(GATE)
    Path("gate.toml").write_text('classifier = "gate.py:gate"')
    return "-c", "gate.toml"


@pytest.fixture
def private_ray(monkeypatch):
    pytest.importorskip("ray", reason="needs the ray extra")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())


def kill_at_row(number, *arguments):
    """Start a run on rows q0, q1 and so on, and kill it once it has written all before this one."""
    output = Path(arguments[arguments.index("-o") + 1])
    with subprocess.Popen([*COMMAND, *arguments], env={**os.environ, "HANG_ON": f"q{number}"}) as process:
        while process.poll() is None and not (output.exists() and output.read_bytes().count(b"\n") == number):
            time.sleep(0.05)
        process.kill()


def numbered(count):
    return [{"query": f"q{number}", "history": TURNS[0]["history"]} for number in range(count)]


def test_concurrency_changes_no_decision(cli):
    write_rows("in.jsonl", TURNS[::6])
    for rows in ("1", "4"):
        assert cli("rewrite", "-i", "in.jsonl", "-o", f"{rows}.jsonl", "--concurrency", rows).code == 0
    assert decisions("1.jsonl") == decisions("4.jsonl")


@pytest.mark.integration
def test_a_run_goes_on_after_kill_9(cli, gate):
    write_rows("in.jsonl", numbered(40))
    kill_at_row(25, "-i", "in.jsonl", "-o", "out.jsonl", *gate)
    Path("gate.log").unlink()
    assert "Resuming after row 25" in cli("rewrite", "-i", "in.jsonl", "-o", "out.jsonl", *gate).err
    assert [record["query"] for record in decisions("out.jsonl")] == [f"q{number}" for number in range(40)]
    assert Path("gate.log").read_text().count("call") == 15


@pytest.mark.integration
def test_parquet_in_and_out_holds_what_jsonl_does(cli, parquet, write_parquet):
    rows = [*TURNS[::12], {"id": "blank", "query": None}]
    write_rows("in.jsonl", rows)
    write_parquet("in.parquet", rows)
    cli("rewrite", "-i", "in.jsonl", "-o", "out.jsonl")
    assert cli("rewrite", "-i", "in.parquet", "-o", "out.parquet").code == 1
    *good, bad = decisions(parquet.read_table("out.parquet").to_pylist())
    assert good == [{**record, "error": None} for record in decisions("out.jsonl")[:-1]]
    assert (bad["id"], bad["error"]) == ("blank", "in.parquet, row 6: The query is empty.")
    assert sorted(path.name for path in Path().glob("out.*")) == ["out.jsonl", "out.parquet"]
    Path("in.parquet").write_bytes(Path("in.parquet").read_bytes()[:-20])
    assert "not a whole Parquet file" in cli("rewrite", "-i", "in.parquet").err


@pytest.mark.integration
def test_a_local_ray_cluster_gives_the_decisions_of_the_local_engine(cli, private_ray):
    write_rows("in.jsonl", [*TURNS[::2], {"query": ""}, {"query": "no id", "history": 7}, [], {"query": "no id"}])
    local = cli("rewrite", "-i", "in.jsonl", "-o", "local.jsonl", "--glossary", "finance")
    ray = run("-i", "in.jsonl", "--glossary", "finance", "--engine", "ray", "--workers", "1")
    assert ray.returncode == 1
    assert local.err in ray.stderr
    assert decisions(map(json.loads, ray.stdout.splitlines())) == decisions("local.jsonl")
    assert "31 done, 3 bad" in ray.stderr


@pytest.mark.integration
def test_a_running_cluster_resumes_parquet_parts_and_each_worker_loads_once(private_ray, gate, write_parquet):
    rows, arguments = numbered(1500), ("-i", "log", "-o", "out.jsonl", *gate)
    Path("log").mkdir()
    write_parquet("log/part-0.parquet", rows[:700])
    write_parquet("log/part-1.parquet", rows[700:])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD_CLUSTER], text=True, **pipes) as holder:
        kill_at_row(10, *arguments)
        Path("gate.log").unlink()
        address = holder.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        result = run(*arguments, "--engine", "ray", "--ray-address", address)
    assert result.returncode == 0, result.stderr
    assert [(row["id"], row["query"]) for row in decisions("out.jsonl")] == [(f"{n + 1}", f"q{n}") for n in range(1500)]
    notes = Counter(Path("gate.log").read_text().splitlines())
    calls = [count for note, count in notes.items() if note.startswith("call")]
    assert (len(calls), sum(calls)) == (2, 1490)
    assert [count for note, count in notes.items() if note.startswith("load")] == [1, 1, 1]  # The caller checks too.


@pytest.mark.integration
def test_a_wrong_address_is_refused_at_once_and_costs_no_output(cli, private_ray):
    write_rows("in.jsonl", TURNS[:1])
    Path("out.jsonl").write_text("kept")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        for given, message in ((address, "No Ray cluster answers"), (f"ray://{address}", "not HOST:PORT")):
            result = cli("rewrite", "-i", "in.jsonl", "-o", "out.jsonl", "--engine", "ray", "--ray-address", given)
            assert (result.code, message in result.err) == (2, True)
    assert Path("out.jsonl").read_text() == "kept"


@pytest.mark.parametrize(
    "arguments", [("hi", "--engine", "ray"), ("-i", "-", "--engine", "ray"), ("hi", "--workers", 2)]
)
def test_options_that_do_not_go_together(cli, arguments):
    result = cli("rewrite", *arguments)
    assert (result.code, "--engine ray" in result.err) == (2, True)

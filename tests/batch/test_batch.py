import asyncio
import json

import pytest

from querylift import InputError
from querylift.batch import process, read_rows, resumable


async def echo(query, history):
    await asyncio.sleep(0.01 if query == "q0" else 0)
    return {"query": query}


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text("".join(json.dumps({"id": number, "query": f"q{number}"}) + "\n" for number in range(20)))
    return path


def run(source, output, settings="", stop_after=None):
    rows, written = read_rows(source), 0
    with resumable(output, source, rows, settings) as file:
        for written, record in enumerate(process(rows, echo, concurrency=4), 1):
            file.write(record)
            if written == stop_after:
                raise KeyboardInterrupt
    return written


def test_rows_run_ahead_of_a_slow_one_but_keep_their_order_and_only_a_few_are_held(source):
    source.write_text("".join(f'{{"query": "q{number}"}}\n' for number in range(100)))
    read, running, most, later_row_done = [], set(), [], asyncio.Event()

    async def work(query, history):
        running.add(query)
        most.append(len(running))
        await asyncio.wait_for(later_row_done.wait() if query == "q0" else asyncio.sleep(0), 30)
        if query == "q10":
            later_row_done.set()
        running.remove(query)
        return {"query": query}

    rows = (read.append(row) or row for row in read_rows(source))
    for number, record in enumerate(process(rows, work, concurrency=2)):
        assert record["query"] == f"q{number}"
        assert len(read) <= number + 16
    assert (number, max(most)) == (99, 2)


def test_a_long_stretch_of_bad_rows_does_not_stop_the_run(source):
    source.write_text('{"query": "first"}\n' + "{cut\n" * 1500 + '{"query": "last"}\n')
    records = list(process(read_rows(source), echo, concurrency=4))
    assert ["error" in record for record in records] == [False, *[True] * 1500, False]


def test_a_folder_is_read_part_by_part_and_is_no_place_for_the_output(tmp_path):
    folder = tmp_path / "log"
    (folder / "_temporary").mkdir(parents=True)
    with pytest.raises(InputError, match="holds no JSONL or Parquet"):
        next(read_rows(folder))
    for name in ("b.jsonl", "a.jsonl", "_temporary/c.jsonl", "_SUCCESS"):
        (folder / name).write_text(json.dumps({"query": name}))
    assert [(row.id, row.text("query")) for row in read_rows(folder)] == [("1", "a.jsonl"), ("2", "b.jsonl")]
    with pytest.raises(InputError, match="inside the input folder"):
        run(folder, folder / "out.jsonl")


def test_a_file_of_nothing_but_bad_rows_is_given_up(source):
    source.write_text('{"wrong": 1}\n' * 1500)
    with pytest.raises(InputError, match="no query column"):
        list(read_rows(source))


def test_a_run_that_was_cut_inside_a_line_goes_on_from_it(source, tmp_path):
    whole, output = tmp_path / "whole.jsonl", tmp_path / "new" / "out.jsonl"
    run(source, whole)
    with pytest.raises(KeyboardInterrupt):
        run(source, output, stop_after=7)
    output.write_bytes(output.read_bytes()[:-5])
    assert run(source, output) == 14
    assert output.read_bytes() == whole.read_bytes()
    assert list(output.parent.iterdir()) == [output]


def test_only_the_same_job_may_resume(source, tmp_path):
    output = tmp_path / "out.jsonl"
    with pytest.raises(KeyboardInterrupt):
        run(source, output, stop_after=3)
    before = output.read_bytes()
    with pytest.raises(InputError, match="settings changed"):
        run(source, output, settings="other")
    source.write_text('{"query": "new"}\n')
    with pytest.raises(InputError, match="input changed"):
        run(source, output)
    (tmp_path / "out.jsonl.unfinished").write_text('{"version": 2}')
    with pytest.raises(InputError, match="newer querylift"):
        run(source, output)
    assert output.read_bytes() == before


def test_the_input_is_never_the_output(source):
    with pytest.raises(InputError, match="never overwritten"):
        run(source, source)

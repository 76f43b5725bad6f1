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


def test_records_keep_their_order_and_only_a_few_rows_are_held(source):
    rows = read_rows(source)
    assert next(process(rows, echo, concurrency=4))["id"] == "0"
    assert [record["query"] for record in process(rows, echo, concurrency=4)][-16:] == [f"q{n}" for n in range(4, 20)]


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

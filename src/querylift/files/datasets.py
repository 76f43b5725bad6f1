"""Labelled turns, history files and BEIR folders."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from querylift.errors import InputError
from querylift.files import cells
from querylift.files.chunks import file_of
from querylift.files.columns import Columns
from querylift.files.logs import scan_log
from querylift.files.records import json_values
from querylift.files.rows import OnError, Row, RowError, report
from querylift.files.sources import PathLike, display_name, read_text, suffix_of
from querylift.files.tables import read_table
from querylift.types import Turn

_FIELDS = ("id", "query", "history", "rewrite", "must_contain", "must_not_contain", "kind", "lang", "ground_truth_ids")


@dataclass(frozen=True)
class Judgement:
    """A document's relevance to a query, where 0 is "not relevant", and the file and row that say so."""

    id: str
    grade: int = 1
    where: str = field(default="", compare=False)


@dataclass(frozen=True, kw_only=True)
class LabelledTurn:
    """A query with whatever labels its file gives. An absent label is empty."""

    id: str
    query: str
    history: tuple[Turn, ...] = ()
    rewrite: str = ""
    must_contain: tuple[str, ...] = ()
    must_not_contain: tuple[str, ...] = ()
    kind: str = ""
    lang: str = ""
    judgements: tuple[Judgement, ...] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)
    where: str = field(default="", compare=False)

    @property
    def ground_truth_ids(self) -> tuple[str, ...]:
        return tuple(judgement.id for judgement in self.judgements if judgement.grade > 0)


@dataclass(frozen=True)
class Beir:
    """The judged queries of a BEIR folder, and its corpus file if it has one."""

    turns: tuple[LabelledTurn, ...]
    corpus: Path | None


def read_turns(path: PathLike, *, unique_ids: bool = True, on_error: OnError = None) -> Iterator[LabelledTurn]:
    """Yield the turns of any table; `on_error` is as for `read_table`. Only the query is required.

    A repeated id is a bad row. With `unique_ids=False` it is allowed, and memory stays constant.
    """
    return _turns(read_table(path, _FIELDS, on_error=on_error), unique_ids, on_error)


def read_log_turns(path: PathLike, *, unique_ids: bool = True, on_error: OnError = None) -> Iterator[LabelledTurn]:
    """`read_turns`, for a file that may also be a raw chat log: see `scan_log`."""
    return _turns(scan_log(path, _FIELDS), unique_ids, on_error)


def turns_from(records: Iterable[Mapping[str, Any]], name: str) -> Iterator[LabelledTurn]:
    """The turns of rows that are already in memory. `name` stands for the file in messages."""
    if isinstance(records, Mapping) or hasattr(records, "columns"):  # Its rows would be the names of its columns.
        raise InputError(f'{name} must be a list with a dict for each turn. For a DataFrame, use to_dict("records").')
    wanted = Columns(_FIELDS, ("query",))

    def row(number: int, record: Mapping[str, Any]) -> Row:
        rest = dict(record) if isinstance(record, Mapping) else {"query": record}
        values = {field: rest.pop(header) for field, header in wanted.assign(list(rest)).items()}
        if cells.is_blank(values.get("query")):
            raise RowError(name, number, "the query is missing")
        return Row(name, number, number, values, rest)

    return _turns((row(*numbered) for numbered in enumerate(records, 1)), True, None)


def _turns(rows: Iterable[Row | RowError], unique_ids: bool, on_error: OnError) -> Iterator[LabelledTurn]:
    seen: dict[str, int] = {}
    for row in rows:
        try:
            if isinstance(row, RowError):
                raise row
            turn = _turn(row)
            if unique_ids:
                row.claim_id(seen)
        except RowError as error:
            report(error, on_error)
            continue
        yield turn


def _turn(row: Row) -> LabelledTurn:
    return LabelledTurn(
        id=row.id,
        query=row.text("query"),
        history=row.history(),
        rewrite=row.text("rewrite"),
        must_contain=row.texts("must_contain"),
        must_not_contain=row.texts("must_not_contain"),
        kind=row.text("kind").strip(),
        lang=row.text("lang").strip().lower(),
        judgements=tuple(Judgement(id, 1, row.where) for id in row.ids("ground_truth_ids")),
        extra=row.extra,
        where=row.where,
    )


def read_history_file(path: PathLike) -> tuple[Turn, ...]:
    """Read one conversation: JSON messages, bare or under "messages" or "history", a table, or "User: ..." lines."""
    from querylift.text.history import read_history

    name, suffix = display_name(path), suffix_of(path)
    value: Any
    if suffix in (".csv", ".tsv", ".xlsx"):
        rows = read_table(path, (), required=("content", "role"), allow_blank=True)
        value = [{"role": row.text("role").lower(), "content": row.text("content")} for row in rows]
    else:
        value = read_text(path)
        if suffix in (".json", ".jsonl") or value.lstrip().startswith(("[", "{")):
            values = json_values(value, name)
            value = values[0] if len(values) == 1 else values
        if isinstance(value, dict):
            value = value.get("messages", value.get("history", value))
    try:
        return read_history(cells.as_messages(value))
    except ValueError as error:
        raise InputError(f"{name}: the history {error}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def beir_file(folder: PathLike, stem: str) -> Path | None:
    """The "corpus" or "queries" file of a BEIR folder, if it is there."""
    paths = (Path(folder).expanduser() / f"{stem}{suffix}" for suffix in (".jsonl", ".jsonl.gz"))
    return next((path for path in paths if path.is_file()), None)


def read_beir(folder: PathLike, *, split: str | None = None) -> Beir:
    """Read the queries that qrels/SPLIT.tsv judges. The split is "test" by default, or the only one there is."""
    queries = beir_file(folder, "queries")
    if queries is None:
        raise InputError(f"{folder} is not a BEIR folder: it needs queries.jsonl, corpus.jsonl and qrels/test.tsv")
    splits = {path.stem: path for path in sorted((queries.parent / "qrels").glob("*.tsv"))}
    split = split or (next(iter(splits)) if len(splits) == 1 else "test")
    if split not in splits:
        raise InputError(f"{folder} has no qrels/{split}.tsv. Its splits are: {', '.join(splits) or 'none'}")
    turns = {turn.id: turn for turn in read_turns(queries)}
    judged: dict[str, dict[str, Judgement]] = {}
    for row in read_table(splits[split], ("score",), required=("query_id", "corpus_id")):
        query_id, corpus_id, grade = row.text("query_id"), row.text("corpus_id"), row.text("score") or "1"
        if query_id not in turns:
            raise row.error(f"the query {query_id!r} is not in {queries.name}")
        if not grade.removeprefix("-").removesuffix(".0").isdecimal():
            raise row.error(f"the score must be a whole number, not {grade!r}")
        judged.setdefault(query_id, {})[corpus_id] = Judgement(corpus_id, int(float(grade)), row.where)
    chosen = (replace(turn, judgements=tuple(judged[id].values())) for id, turn in turns.items() if id in judged)
    return Beir(tuple(chosen), beir_file(folder, "corpus"))


def check_judged_ids(turns: Iterable[LabelledTurn], corpus_ids: Collection[str]) -> None:
    """Raise InputError, with the file and row, if a relevant document is neither a passage nor a file of the corpus."""
    known = {*corpus_ids, *map(file_of, corpus_ids)}
    lost = [one for turn in turns for one in turn.judgements if one.grade > 0 and one.id not in known]
    if lost:
        more = f", nor {len(lost) - 1} more of the judged ids" if len(lost) > 1 else ""
        near = max(sorted(known), key=lambda id: id.casefold().count(lost[0].id.casefold()), default="")
        raise InputError(
            f"{lost[0].where}: the corpus has no document {lost[0].id!r}{more}. Its ids look like {near!r}. "
            "Is it the right corpus?"
        )

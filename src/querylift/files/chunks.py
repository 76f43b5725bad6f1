"""Cut Chinese and English documents into passages of about the same amount of meaning."""

import math
import re
from collections.abc import Container, Iterable, Iterator

# In UTF-8 bytes, which is about 200 English words or 400 Chinese characters.
CHUNK_BYTES = 1200

# Where to cut, best first: paragraphs, sentences, lines, clauses, words. Each matches the empty place after the mark.
_BREAKS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(?<=\n\n)",
        r"(?<=[。！？])(?![”’」』）。！？])|(?<=[。！？][”’」』）])|(?<=[^\W\dA-Z]{2}[.!?]\s)|(?<=\|\n)",
        r"(?<=\n)",
        r"(?<=[，；：、])|(?<=[,;:.]\s)",
        r"(?<=\s)",
    )
)
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\u3000]+|(?=[\u4e00-\u9fff]))(\S.*)")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_FRONT_MATTER = re.compile(r"---\n(\w+:.*?)\n---\n", re.DOTALL)
_TABLE_HEAD = re.compile(r"^\|.*\n\|[ :|-]+\n", re.MULTILINE)


def chunk_text(text: str, limit: int = CHUNK_BYTES) -> list[str]:
    """Cut at the largest boundary that fits, into chunks of similar size and at most `limit` bytes."""
    text = _tidy(text)
    size = len(text.encode())
    target = size / max(1, math.ceil(size / limit))
    chunks, current, filled = [], "", 0
    for piece in _pieces(text, limit, 0):
        length = len(piece.encode())
        if filled + length > limit or filled >= target:
            chunks.append(current)
            current, filled = "", 0
        current, filled = current + piece, filled + length
    return [chunk.strip() for chunk in (*chunks, current) if chunk.strip()]


def chunk_markdown(text: str, limit: int = CHUNK_BYTES) -> Iterator[tuple[str, str]]:
    """Yield (headings, chunk). No chunk crosses a heading, and each part of a long table keeps its header."""
    for title, body in _sections(_tidy(text) + "\n"):
        table_head = ""
        for chunk in chunk_text(body, limit) or [""]:
            continues = chunk.startswith("|") and not _TABLE_HEAD.match(chunk + "\n")
            yield title, table_head + chunk if continues else chunk
            table_head = (_TABLE_HEAD.findall(chunk + "\n") or [table_head])[-1]


def file_of(id: str) -> str:
    """The FILE of a chunk's id, "FILE#N". Any other id is its own."""
    return re.sub(r"#[0-9]+$", "", id)


def as_labelled(ranking: Iterable[str], labels: Container[str]) -> tuple[str, ...]:
    """People label files, not chunks. So the best chunk of a labelled file takes the file's name, at its own rank."""
    ids: list[str] = []
    for id in ranking:
        file = id if id in labels else file_of(id)
        ids.append(file if file in labels and file not in ids else id)
    return tuple(ids)


def _tidy(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.splitlines())


def _pieces(text: str, limit: int, level: int) -> Iterator[str]:
    if len(text.encode()) <= limit:
        yield text
    elif level == len(_BREAKS):
        step = limit // 4
        yield from (text[start : start + step] for start in range(0, len(text), step))
    else:
        for part in _BREAKS[level].split(text):
            yield from _pieces(part, limit, level + 1)


def _sections(text: str) -> Iterator[tuple[str, str]]:
    above: dict[int, str] = {}
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        if title := re.search(r"^title:(.+)", front[1], re.MULTILINE):
            above[0] = title[1].strip(" \"'")
    body: list[str] = []
    fence = ""
    for line in text.split("\n"):
        if mark := _FENCE.match(line):
            fence = mark[1] if not fence else "" if mark[1].startswith(fence) else fence
        heading = None if fence else _heading(line, body)
        if heading is None:
            body.append(line)
            continue
        level, words = heading
        # A heading with no text of its own lives on in its subsections, or else is a passage by itself.
        if any(body) or (above and max(above) >= level):
            yield " > ".join(dict.fromkeys(above.values())), "\n".join(body)
        above = {depth: name for depth, name in above.items() if depth < level} | {level: words}
        body = []
    if any(body) or above:
        yield " > ".join(dict.fromkeys(above.values())), "\n".join(body)


def _heading(line: str, body: list[str]) -> tuple[int, str] | None:
    """The level and words of a heading. An underlined one takes its words off the end of `body`."""
    if match := _HEADING.fullmatch(line):
        return len(match[1]), re.sub(r" #+$", "", match[2])
    if re.fullmatch(r"={3,}|-{3,}", line) and body and body[-1] and not any(body[-2:-1]):
        return 1 if line[0] == "=" else 2, body.pop().strip()
    return None

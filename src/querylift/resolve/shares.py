"""How the built-in model's readings share their part of a search."""

from collections.abc import Collection, Sequence

from querylift.resolve.builtin import Reading

_SALVAGED = 0.7


def share_out(query: str, readings: Sequence[Reading], rejected: Collection[str]) -> dict[str, float]:
    """The texts to search for, with shares that go by confidence and sum to 1 at most.

    A reading that the guard `rejected` for losing part of a chatty turn has often found the right topic. So the words
    that it restored are searched after the whole query, which can neither lose nor invent anything.
    """
    usable = [reading for reading in readings if reading.text not in rejected or reading.sources]
    total = sum(reading.confidence for reading in usable) or 1.0
    shares: dict[str, float] = {}
    for reading in usable:
        text, share = reading.text, reading.confidence / total
        if text in rejected:
            text, share = " ".join([query.strip(), *(source.text for source in reading.sources)]), _SALVAGED * share
        shares[text] = shares.get(text, 0.0) + share
    return shares

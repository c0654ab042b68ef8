"""Random sequences in which every outcome comes up as often as it should, even in a short run."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import TypeVar

_GOLDEN_RATIO = (5**0.5 - 1) / 2
_DECK = 100

ItemT = TypeVar("ItemT")


def dealt(items: Sequence[ItemT], rng: random.Random) -> Iterator[ItemT]:
    """Yield all the items in random order, again and again."""
    deck = list(items)
    while True:
        rng.shuffle(deck)
        yield from deck


def happenings(chance: float, rng: random.Random) -> Iterator[bool]:
    """Yield True with the given chance."""
    if not chance:
        return itertools.repeat(False)
    offsets = evenly_spread()
    decks = ([card + offset < chance * _DECK for card in range(_DECK)] for offset in offsets)
    return itertools.chain.from_iterable(rng.sample(deck, _DECK) for deck in decks)


def evenly_spread() -> Iterator[float]:
    """Yield numbers from 0 to 1 that leave no large gap, however few are taken."""
    return (index * _GOLDEN_RATIO % 1 for index in itertools.count(1))

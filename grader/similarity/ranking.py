"""Ranks pairs of submissions by the fingerprints that they share, weighing each by how rare it is."""

import heapq
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grader.similarity.fingerprints import Fingerprints

_FULL_WEIGHT = 100
"""The weight of a fingerprint that only two submissions have. Weights are whole, so that sums are exact."""
_ENOUGH = 10 * _FULL_WEIGHT
"""The weight of a few unusual lines. A pair that shares less scores low, however alike it is."""
_UNSEEN_CLASSMATES = 10
"""Added to the class's size: in a class of three, what two share is not yet common."""
_FEW_LINES = 25
"""The fingerprints of about five lines. So little can be equal by chance in a class of any size."""
_MOST_FOR_WHOLE = 60
_PER_LEFTOVER = 10
"""A leftover counts as a statement does, which has about this many fingerprints."""
_SECOND_HAND = 0.85
"""What is left of a pair's score if each of the two has a closer match, which may explain this one."""
_AS_ALIKE = 0.9

Keys = NDArray[np.int64]


class Pair(NamedTuple):
    a: str
    b: str
    score: float
    """From 0 to 1: how much of the two submissions' uncommon code is shared."""
    others: tuple[str, ...]
    """The other students whose submissions have about as much in common with both."""


class _Group(NamedTuple):
    members: NDArray[np.intp]
    in_common: float
    """The weight that its best pair shares."""


class Ranking:
    def __init__(self, submissions: Iterable[tuple[str, Fingerprints]]) -> None:
        kept = sorted(
            (student, _keys(found.structure), _extras(found), _keys(found.leftovers))
            for student, found in submissions
        )
        self.students = [student for student, *_ in kept]
        self._structure = _Index([keys for _, keys, _, _ in kept])
        self._extras = _Index([keys for _, _, keys, _ in kept])
        """Text, outlines and wholes. They can only raise a score, being the easiest to change."""
        self._leftovers = _Index([keys for *_, keys in kept], steepness=1)
        self._closest = np.array([self._with_all(a)[1].max() for a in range(len(kept))])
        """Each submission's best score."""

    @property
    def ordinary(self) -> int:
        """How many submissions have so little uncommon code that a disguised copy would not stand out."""
        return int(np.sum((self._structure.totals < _ENOUGH) | (self._structure.sizes < _FEW_LINES)))

    def holders(self, found: Fingerprints) -> dict[int, int]:
        """How many submissions have each of the fingerprints of one of them."""
        return self._structure.holders(found.structure) | self._extras.holders(found.text)

    def every_pair(self, count: int) -> list[tuple[str, str, float]]:
        """The `count` most alike pairs with their scores, best first, and with every pair of a group."""
        best: list[tuple[float, int, int]] = []
        for a in range(len(self.students)):
            scores = self._with_later(a)[1]
            better = np.flatnonzero(scores > (-best[-1][0] if len(best) == count else 0))
            best = sorted([*best, *((-float(scores[b]), a, int(b)) for b in better)])[:count]
        return [(self.students[a], self.students[b], -score) for score, a, b in best]

    def best(self, count: int) -> list[Pair]:
        """The `count` most alike pairs, best first. A pair that shares nothing uncommon is left out.

        A group of alike submissions is listed once, by its best pair, so that it crowds out no others.
        """
        listed: list[list[_Group]] = [[] for _ in self.students]
        candidates = sorted(self._best_for(a, []) for a in range(len(self.students)))
        pairs: list[Pair] = []
        while candidates and candidates[0][0] < 0 and len(pairs) < count:
            score, a, b = candidates[0]
            # A group that was listed since may hold this pair.
            if (current := self._best_for(a, listed[a])) != candidates[0]:
                heapq.heapreplace(candidates, current)
                continue
            with_a, with_b = self._with_all(a)[0], self._with_all(b)[0]
            group = _Group(np.flatnonzero(np.minimum(with_a, with_b) >= _AS_ALIKE * with_a[b]), with_a[b])
            for member in group.members:
                listed[member].append(group)
            others = tuple(self.students[n] for n in group.members if n not in (a, b))
            pairs.append(Pair(self.students[a], self.students[b], -score, others))
        return pairs

    def _best_for(self, a: int, listed: Iterable[_Group]) -> tuple[float, int, int]:
        """Its best pair with a later submission, as (-score, a, b), other than those in `listed`."""
        shared, scores = self._with_later(a)
        for members, in_common in listed:
            # Two of a group that share more than the rest keep a place of their own.
            scores[members] *= _AS_ALIKE * shared[members] > in_common
        return -float(scores.max()), a, int(scores.argmax())

    def _with_later(self, a: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The weight that it shares with each submission, and its score with each later one."""
        shared, scores = self._with_all(a)
        scores[scores < np.minimum(self._closest[a], self._closest)] *= _SECOND_HAND
        scores[:a] = 0
        return shared, scores.round(4)

    def _with_all(self, a: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The weight that it shares with each submission, and how alike it is to each other one."""
        totals, leftovers = self._structure.totals, self._leftovers.totals
        structure, size = self._structure.shared_with(a), np.sqrt(totals[a] * totals)
        # A copy tends to keep its source's leftovers, whatever it adds. So they count for a pair if both
        # have them, and against it only if each has some of its own.
        kept = self._leftovers.shared_with(a)
        lost = np.minimum(leftovers[a], leftovers) - kept
        kept, lost = (np.minimum(_PER_LEFTOVER * weight, _ENOUGH) for weight in (kept, lost))
        # They count only as far as the rest is alike: unrelated code may have an import or a docstring too.
        alike = np.divide(structure, size, out=np.zeros_like(size), where=size > 0)
        extra = self._extras.shared_with(a) + np.round(alike * kept)
        shared = structure + extra
        scores = shared / (size + extra + lost + _ENOUGH)
        scores[a] = 0
        return shared, scores


class _Index:
    """For each fingerprint, its weight and the submissions that have it."""

    def __init__(self, submissions: list[Keys], steepness: int = 3) -> None:
        """`steepness` is above 1 where fingerprints overlap, or common code would count many times over."""
        self._size = len(submissions)
        self.sizes = np.array([len(keys) for keys in submissions], int)
        everything = np.concatenate([_keys([]), *submissions])
        self._keys, ids, self._counts = np.unique(everything, return_inverse=True, return_counts=True)
        size = self._size + _UNSEEN_CLASSMATES
        rarity = np.log(size / np.maximum(self._counts, 2)) / np.log(size / 2)
        self._weights = np.round(_FULL_WEIGHT * rarity**steepness)
        owners = np.repeat(np.arange(self._size), self.sizes)
        self.totals = np.bincount(owners, self._weights[ids], self._size)
        self._owners = owners[np.argsort(ids, kind="stable")]
        self._starts = self._counts.cumsum() - self._counts
        useful = (self._counts > 1) & (self._weights > 0)
        self._ids = [own[useful[own]] for own in np.split(ids, self.sizes.cumsum())]

    def shared_with(self, submission: int) -> NDArray[np.float64]:
        """The weight that it shares with each of the others."""
        ids = self._ids[submission]
        counts = self._counts[ids]
        places = np.repeat(self._starts[ids] - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        weights = np.repeat(self._weights[ids], counts)
        return np.bincount(self._owners[places], weights, self._size).astype(np.float64)

    def holders(self, found: Collection[int]) -> dict[int, int]:
        return dict(zip(found, self._counts[np.searchsorted(self._keys, _keys(found))].tolist(), strict=True))


def _extras(found: Fingerprints) -> Keys:
    """Its text, its outlines and its whole, which counts many times, since usual parts make a rare whole."""
    whole, times = hash(frozenset(found.structure)), min(len(found.structure), _MOST_FOR_WHOLE)
    return _keys([*found.text, *found.outlines, *(hash((whole, n)) for n in range(times))])


def _keys(found: Collection[int]) -> Keys:
    return np.fromiter(found, np.int64, len(found))

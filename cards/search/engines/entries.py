"""What the index knows of one Card: who may find it, its labels, its trust and its terms.

An entry holds hashes of terms and no word. One that only a pair may see has its terms prefixed with
that pair's id, so no other reader's search walks over them, and no count includes them.
"""

import struct
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple, Self
from uuid import UUID
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from cards.models import Card
from cards.ranking import trust_in
from cards.search.text.weights import Weights

FORMAT = 2  # an index of another format is rebuilt

Floats = NDArray[np.float64]
Hashes = NDArray[np.uint32]
# A filter is a list of sets of labels. An entry passes if it has a label out of each set.
Filter = Sequence[frozenset[str]]

PUBLIC = "public"  # an audience; the other kind is one pair's id
VERIFIED = "verified"
ENDORSED = "endorsed"  # trusted more than a new Card
NOT_DISTRUSTED = "sound"  # trusted no less than a new Card
ORIGINAL = "original"  # no `applied` copy
VERSIONED = "versioned"  # says which versions it applies to
IN_PROJECT = "in-project"  # holds in one project only
ANSWERED = "answered"
# A reader may get another version in its place: a private one, or an earlier verified one.
HAS_OTHER_VERSION = "rivalled"
# These two are followed by the id of a first version, in hex.
FAMILY, COPY_OF = "family:", "copy-of:"

_HEAD = struct.Struct("<ff")
_TERM = np.dtype([("hash", "<u4"), ("weight", "<f2")])
_MAX_REPEATS = 12


def pair_label(pair_id: UUID) -> str:
    return f"pair:{pair_id.hex}"


def type_label(card_type: str) -> str:
    return f"type:{card_type}"


def tag_label(tag: str) -> str:
    return "tag:" + blake2b(tag.encode(errors="replace"), digest_size=8).hexdigest()


def project_label(project: str) -> str:
    return "project:" + blake2b(project.encode(), digest_size=8).hexdigest()


def audience_label(audience: str) -> str:
    return f"for:{audience}"


def labels_of(card: Card) -> set[str]:
    """Return the labels that a query's filters test, in the index and again on the loaded Card."""
    labels = {pair_label(card.pair_id), type_label(card.card_type), *map(tag_label, card.tags)}
    if card.project:
        labels |= {IN_PROJECT, project_label(card.project)}
    return labels | {VERIFIED} if card.verified else labels


def passes(labels: Collection[str], wanted: Filter) -> bool:
    return not any(one.isdisjoint(labels) for one in wanted)


def hashes_of(terms: Iterable[str]) -> Hashes:
    return np.fromiter(map(crc32, map(str.encode, terms)), np.uint32)


def index_terms(audience: str, hashes: Hashes) -> list[str]:
    """Spell these hashes as the engine indexes them: in hex, after the pair's id if private."""
    names = hashes.astype("<u4").tobytes().hex(" ", 4).split()
    return names if audience == PUBLIC else [audience + name for name in names]


@lru_cache(maxsize=2000)
def _label_set(labels: str) -> frozenset[str]:
    """Parse labels. Entries with the same ones share a set, which halves their memory."""
    return frozenset(labels.split())


class IndexEntry(NamedTuple):
    """All versions of a Card that have one audience, under the key of the newest."""

    key: str  # a Card's id in hex
    audience: str
    labels: frozenset[str]
    trust: float
    length: float
    terms: bytes  # hashes and weights, for exact scoring

    @classmethod
    def of(
        cls, card: Card, audience: str, labels: Iterable[str], weights: Weights, length: float
    ) -> Self:
        terms = np.empty(len(weights), _TERM)
        terms["hash"], terms["weight"] = hashes_of(weights), list(weights.values())
        labels = frozenset([*labels, audience_label(audience)])
        entry = cls(card.id.hex, audience, labels, trust_in(card), length, terms.tobytes())
        # Through its stored form, so that it equals the same entry read back.
        return cls.unpack(entry.pack())

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        names, _, terms = packed[_HEAD.size :].partition(b"\n")
        key, audience, labels = names.decode().split(maxsplit=2)
        trust, length = _HEAD.unpack_from(packed)
        return cls(key, audience, _label_set(labels), trust, length, terms)

    def pack(self) -> bytes:
        names = " ".join([self.key, self.audience, *self.labels])
        return b"%b%b\n%b" % (_HEAD.pack(self.trust, self.length), names.encode(), self.terms)

    def has_same_terms(self, other: "IndexEntry") -> bool:
        """Whether the two differ at most in labels and trust."""
        return (self.audience, self.length, self.terms) == (
            other.audience,
            other.length,
            other.terms,
        )

    @property
    def hashes(self) -> Hashes:
        return np.frombuffer(self.terms, _TERM)["hash"]

    @property
    def text(self) -> str:
        """What an engine indexes: each term's name, repeated by its weight."""
        repeats = np.frombuffer(self.terms, _TERM)["weight"].astype(int).clip(1, _MAX_REPEATS)
        return " ".join(index_terms(self.audience, np.repeat(self.hashes, repeats)))

    @property
    def family(self) -> str:
        """The key of the Card's first version."""
        return self._after(FAMILY) or self.key

    @property
    def copy_of(self) -> str | None:
        """The family of the Card that this one is an `applied` copy of."""
        return None if ORIGINAL in self.labels else self._after(COPY_OF)

    def _after(self, prefix: str) -> str | None:
        return next((one[len(prefix) :] for one in self.labels if one.startswith(prefix)), None)


class Occurrences:
    """Where some terms occur in some entries: the rows, columns and weights of a sparse table."""

    def __init__(self, entries: Sequence[IndexEntry], wanted: Hashes) -> None:
        self.shape = len(entries), len(wanted)
        terms = [entry.terms for entry in entries]
        held = np.frombuffer(b"".join(terms), _TERM)
        # A bitmap of the low bits spares most of the binary searches.
        likely = np.zeros(1 << 16, bool)
        likely[wanted.astype(np.uint16)] = True
        places = likely.take(held["hash"].astype(np.uint16)).nonzero()[0]
        hashes, order = held["hash"][places], wanted.argsort()
        columns = order.take(wanted[order].searchsorted(hashes), mode="clip")
        found = wanted[columns] == hashes
        places, self.columns = places[found], columns[found]
        self.rows = np.cumsum([*map(len, terms)]).searchsorted(places * _TERM.itemsize, "right")
        self.weights: Floats = held["weight"][places].astype(np.float64)

    def entries_per_term(self) -> NDArray[np.intp]:
        return np.bincount(self.columns, minlength=self.shape[1])

    def table(self) -> Floats:
        """Each term's weight in each entry."""
        table = np.zeros(self.shape)
        table[self.rows, self.columns] = self.weights
        return table

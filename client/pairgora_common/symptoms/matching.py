"""Whether an output holds a symptom, and the hashed phrases that find the symptoms to try."""

# Python 3.9 has no `zip(strict=)` or `pairwise`.
# ruff: noqa: B905, RUF007

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate, chain, groupby
from zlib import crc32

from pairgora_common.symptoms.lines import messages_of, split_lines
from pairgora_common.symptoms.weights import (
    LEAST_TO_HINT,
    ORDINARY,
    identifiers_in,
    total_weight,
    weight_of,
)
from pairgora_common.symptoms.words import GAP, words_and_gaps, words_of

SHORT_GAP = 8  # words that may stand for a `…`, a directory or an unknown prefix of a line
LONG_GAP = 300  # words that may stand for a line that is only `…`
_MAX_RUNS, _MAX_PLACES = 64, 1_000  # these bound the work on text that repeats one word
_WRAP_WIDTH = 40  # a line this long may have been wrapped in the middle of a word
_ELLIPSIS = re.compile(r"\.{3,}")  # `split_lines` spells … so too
_LABEL = re.compile(r"(?:[\w.]*(?:Error|Exception)|error|fatal): ")


class Symptom:
    """An excerpt of output, read as runs of words with gaps between them."""

    def __init__(self, text: str) -> None:
        self.text = text
        lines = split_lines(text)
        self._identifiers = identifiers_in("\n".join(lines))
        self.label, self.runs = self._read([line for line in messages_of(lines) if line])
        if self.is_common:
            # All that sets "/dev/kvm: Permission denied" apart is what is usually passed over.
            whole = _runs_of(lines, keep_last_folder=True)
            if self._weight_of(whole) >= self.weight + ORDINARY:
                self.runs = whole

    def _read(self, messages: "list[str]") -> "tuple[list[str], list[_Run]]":
        """Return the words of the label, if that may stand anywhere, and the runs of the rest.

        JSON logs and test reporters print a label such as TypeError apart from its message. A
        message of a few words, as after KeyError, could then be any line of source code.
        """
        if messages and (label := _LABEL.match(messages[0])):
            rest = _runs_of([messages[0][label.end() :], *messages[1:]], keep_last_folder=False)
            if rest and len(rest[0].words) >= 4 and self._weight_of(rest) >= LEAST_TO_HINT:
                return words_of(label[0]), rest
        return [], _runs_of(messages, keep_last_folder=False)

    @property
    def key(self) -> str:
        """What every spelling of this symptom has in common. Empty if it has no words."""
        return "".join([*self.label, *(run.letters for run in self.runs)])

    @property
    def weight(self) -> float:
        """How specific it is. Of two symptoms that an output holds, the heavier says more."""
        return self._weight_of([_Run(self.label, 0), *self.runs])

    def _weight_of(self, runs: "list[_Run]") -> float:
        return total_weight([word for run in runs for word in run.words], self._identifiers)

    @property
    def is_common(self) -> bool:
        """Whether so many unrelated failures print this that it must not lead to a hint."""
        return self.weight < LEAST_TO_HINT

    @cached_property
    def fingerprint(self) -> "tuple[int, int, int]":
        """The hashes of its three rarest phrases, which every output that holds it has too."""
        phrases = {phrase for run in self.runs for phrase in run.phrases()} or {""}
        rarest = sorted(phrases, key=lambda phrase: (-self._rarity(phrase), phrase))
        chosen: list[str] = []
        for phrase in rarest:  # three that share no word say more than three that overlap
            if set(phrase.split()).isdisjoint(" ".join(chosen).split()):
                chosen.append(phrase)
                if len(chosen) == 3:
                    break
        chosen += [phrase for phrase in rarest[:3] if phrase not in chosen]
        first, second, third = map(hash_of, (chosen * 3)[:3])
        return first, second, third

    def _rarity(self, phrase: str) -> float:
        """Guess how few other outputs have a phrase: identifiers and long words are rare."""
        return sum(
            min(len(word), 12) * weight_of(word) + 12 * (word in self._identifiers)
            for word in phrase.split()
        )


class Output:
    """What a command printed, ready to be compared with symptoms."""

    def __init__(self, text: str) -> None:
        lines = split_lines(text)
        self._text = "\n".join(lines)
        messages = messages_of(lines)
        self.messages = [message for message in messages if message]  # as from `clean_lines`
        whole = [words_of(line) for line in lines]
        bare = [
            words if message == line.lstrip() else words_of(message)
            for line, message, words in zip(lines, messages, whole)
        ]
        # Read both ways, since what looks like a prefix may be the next word of a wrapped line.
        self._readings = [_Reading(bare)] if bare == whole else [_Reading(bare), _Reading(whole)]

    @cached_property
    def phrases(self) -> "set[int]":
        """The hashes of all its words and pairs of neighbouring words."""
        phrases = set(chain.from_iterable(reading.phrases() for reading in self._readings))
        return set(map(crc32, map(str.encode, phrases)))

    def holds(self, symptom: Symptom) -> bool:
        """Say whether all the words of the symptom stand here, in their order and together."""
        has_label = self.phrases.issuperset(map(hash_of, symptom.label))
        return (
            bool(symptom.runs)
            and has_label
            and any(one.holds(symptom.runs) for one in self._readings)
        )

    def fit(self, symptom: Symptom) -> "tuple[float, float]":
        """Return a sort key for the symptoms that it holds: the highest is the best.

        Between equal weights, numbers and directories that happen to agree as well decide.
        """
        spelled = symptom.text.split()
        return symptom.weight, sum(part in self._text for part in spelled) / max(len(spelled), 1)

    def versions_of(self, packages: "list[str]") -> "list[str]":
        """Return the versions of these packages that it prints, such as "webpack 5.114.4"."""
        versions = []
        for package in packages:
            # "Removed in NumPy 1.24" and "requires node 18.0" do not say what is installed.
            pattern = (
                r"(\b(?:in|since|from|before|after|until|to|than|least|requires?|needs?|peer) )?"
                rf"(?<![\w@./-]){re.escape(package)}(?:\.?js)?(?:[@/-]|:? (?:version:? )?|==)"
                r"v?(\d{1,4}(?:\.\d{1,4}){1,2})(?!\.?\d|\.x|\+| or | and )"
            )
            found = re.findall(pattern, self._text, re.IGNORECASE)
            versions += [f"{package} {version}" for mention, version in found if not mention]
        return list(dict.fromkeys(versions))


def hash_of(phrase: str) -> int:
    return crc32(phrase.encode())


class _Run:
    """Words of a symptom that must follow each other directly."""

    def __init__(self, words: "list[str]", gap: int) -> None:
        self.words, self.letters = words, "".join(words)
        self.gap = gap  # how many other words may stand before it
        # A word that touches an ellipsis may be cut short, as in "has no attri...".
        self.starts_open = self.ends_open = False
        # A word at the edge of a long line may be half a word, and is then in no phrase.
        self.starts_wrapped = self.ends_wrapped = False

    def phrases(self) -> "list[str]":
        words = self.words[self.starts_open or self.starts_wrapped :]
        words = words[:-1] if self.ends_open or self.ends_wrapped else words
        return _pairs(words) or words


def _runs_of(lines: "list[str]", *, keep_last_folder: bool) -> "list[_Run]":
    """Cut lines into runs: at each line's end, ellipsis, hash and directory."""
    runs: list[_Run] = []
    gap, may_be_wrapped = SHORT_GAP, False
    for line in filter(None, lines):
        parts = _ELLIPSIS.split(line)
        of_line: list[_Run] = []
        for at, part in enumerate(parts):
            words = words_and_gaps(part, keep_last_folder=keep_last_folder)
            groups = [list(group) for is_gap, group in groupby(words, GAP.__eq__) if not is_gap]
            of_part = [_Run(group, SHORT_GAP) for group in groups]
            if of_part:
                of_part[0].starts_open = at > 0 and _is_in_name(part[0])
                of_part[-1].ends_open = at < len(parts) - 1 and _is_in_name(part[-1])
            of_line += of_part
        if not of_line:
            gap = LONG_GAP if len(parts) > 1 else gap
            continue
        of_line[0].gap = gap
        if may_be_wrapped and _is_in_name(line[0]):
            runs[-1].ends_wrapped = of_line[0].starts_wrapped = True
        runs += of_line
        gap, may_be_wrapped = SHORT_GAP, len(line) >= _WRAP_WIDTH and _is_in_name(line[-1])
    return runs[:_MAX_RUNS]


class _Reading:
    """The words of an output as one string of letters, so that no wrapping can part them."""

    def __init__(self, lines: "list[list[str]]") -> None:
        self._lines = [line for line in lines if line]
        self._words = list(chain.from_iterable(self._lines))

    def phrases(self) -> "list[str]":
        words = self._words
        phrases = words + _pairs(words)
        for at in accumulate(map(len, self._lines[:-1])):
            rejoined = words[at - 1] + words[at]  # in case the line was wrapped within a word
            around = [*words[max(at - 2, 0) : at - 1], rejoined, *words[at + 1 : at + 2]]
            phrases += [rejoined, *_pairs(around)]
        return phrases

    @cached_property
    def _letters(self) -> str:
        return "".join(self._words)

    @cached_property
    def _edges(self) -> "list[int]":
        """Where in the letters each word starts, and where the last one ends."""
        return [0, *accumulate(map(len, self._words))]

    def holds(self, runs: "list[_Run]") -> bool:
        """Say whether the runs follow each other here, each within its gap of the one before.

        A run starts and ends at the edge of a word, unless it is open there or directly joins the
        next, as the two halves of a wrapped word do.
        """
        if not all(run.letters in self._letters for run in runs):
            return False
        ends: list[int] = []  # every place where the runs so far can end
        for at, run in enumerate(runs):
            whole_ends = [end for end in ends if runs[at - 1].ends_open or self._is_edge(end)]
            any_ends = set(ends)
            ends = [
                start + len(run.letters)
                for start in self._places_of(run.letters)
                if start in any_ends
                or (
                    (run.starts_open or self._is_edge(start))
                    and (at == 0 or self._is_near(whole_ends, start, run.gap))
                )
            ]
            if not ends:
                return False
        return runs[-1].ends_open or any(map(self._is_edge, ends))

    def _places_of(self, letters: str) -> "list[int]":
        places: list[int] = []
        place = self._letters.rfind(letters)
        while place >= 0 and len(places) < _MAX_PLACES:
            places.append(place)
            place = self._letters.rfind(letters, 0, place + len(letters) - 1)
        return places[::-1]

    def _is_edge(self, place: int) -> bool:
        return self._edges[bisect_left(self._edges, place)] == place

    def _is_near(self, ends: "list[int]", start: int, gap: int) -> bool:
        """Say whether one of `ends` lies at most `gap` words before `start`."""
        before = bisect_right(ends, start)
        if not before:
            return False
        return bisect_left(self._edges, start) - bisect_left(self._edges, ends[before - 1]) <= gap


def _pairs(words: "list[str]") -> "list[str]":
    return list(map(" ".join, zip(words, words[1:])))


def _is_in_name(character: str) -> bool:
    return character.isalnum() or character in "_-"

"""Finding the import that a run continues: by its name, address or place, or by its content."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Left
from django.utils import timezone

from cards.models import Card
from community.importing.models import Import, ImportedRecord
from community.importing.pending_card import PendingCard
from community.importing.similarity import Content, title_in
from community.importing.to_card import checked_url
from pairgora_common.errors import invalid, not_found
from pairgora_common.import_items import Alignment, Item, Options, key_of
from pairgora_common.projects import project_name
from pairgora_common.secrets.checks import refuse_secrets
from pairgora_common.text import one_line
from pairs.models import Pair

_MAX_CANDIDATES = 10  # records that one note is compared with
# Every source has such a file, so one alone does not show that two sources are the same.
_USUAL_NAME = re.compile(r"(?:readme|_?index|agents|claude|contributing)\.\w+", re.IGNORECASE)


def source_for(pair: Pair, options: Options) -> Import:
    """Return the run's import, or a new one, with the run's settings and not yet saved."""
    name, url, licence = one_line(options.name), checked_url(options.url), one_line(options.licence)
    if not name:
        raise invalid("name", "The source's name cannot be empty.")
    refuse_secrets({"name": name, "url": url, "licence": licence})
    now = timezone.now()
    source = _named_by(pair, options) or Import(name=name, created_at=now, read_at=now)
    source.pair, source.licence = pair, licence or source.licence
    if not any(options.alignment or ()):  # a part of the source has another place and address
        source.place, source.url = options.place or source.place, url or source.url
    if options.project is not None:
        source.project = _checked_project(options.project)
    return source


def locate(pair: Pair, options: Options, sample: Sequence[Item]) -> Options:
    """Return the options with the import that the run continues, and how its paths fit in."""
    source = _named_by(pair, options)
    if source and _has_same_root(source, options):
        return _continuing(source, options, Alignment())
    imports = pair.imports.filter(id=source.id) if source else _candidates(pair, options)
    sample = [item for item in sample if item.key and item.card]
    matches = list(_matches(imports, sample, options))
    source = source or _best(imports, sample, matches, options)
    alignment = Alignment()
    if source and not _has_same_root(source, options):
        alignment = _alignment([match for match in matches if match.import_id == source.id])
    return _continuing(source, options, alignment)


def _continuing(source: Import | None, options: Options, alignment: Alignment) -> Options:
    project = source.project if source and options.project is None else options.project
    found = {"import_id": source and source.id, "alignment": alignment, "project": project}
    return options.model_copy(update=found)


def _checked_project(remote: str) -> str:
    try:
        return remote and project_name(remote)
    except ValueError as error:
        raise invalid("project", f"The project {error}.") from None


def _named_by(pair: Pair, options: Options) -> Import | None:
    imports = pair.imports.order_by("-read_at")
    if options.import_id:
        if found := imports.filter(id=options.import_id).first():
            return found
        raise not_found("import")
    if not options.place:
        return imports.filter(name=one_line(options.name)).first()
    if not (url := checked_url(options.url)):
        return imports.filter(place=options.place).first()
    at_address = imports.filter(url__in=[url.rstrip("/") + end for end in ("", "/")])
    return at_address.first() or imports.filter(url="", place=options.place).first()


def _has_same_root(source: Import, options: Options) -> bool:
    """Tell whether the run's paths start from the same folder as the import's."""
    same_address = options.url and source.url.rstrip("/") == checked_url(options.url).rstrip("/")
    return bool(same_address or (options.place and source.place == options.place))


def _candidates(pair: Pair, options: Options) -> QuerySet[Import]:
    """Return the imports that the run may continue under another name, place or address."""
    if options.is_named and not options.place:
        return pair.imports.none()
    url, project = checked_url(options.url).rstrip("/"), _checked_project(options.project or "")

    def may_be_it(source: Import) -> bool:
        shorter, longer = sorted([url, source.url.rstrip("/")], key=len)
        is_inside = not shorter or f"{longer}/".startswith(f"{shorter}/")
        is_other_project = project and source.project and source.project != project
        return (is_inside or _has_same_root(source, options)) and not is_other_project

    return pair.imports.filter(id__in=[one.id for one in pair.imports.all() if may_be_it(one)])


@dataclass(frozen=True)
class _Match:
    """A note of the run, and a record that has its file's name or its title."""

    item: Item
    import_id: UUID
    path: str  # the record's, if it is known and the note could stand for it
    likeness: float
    has_its_title: bool


def _matches(
    imports: QuerySet[Import], sample: Sequence[Item], options: Options
) -> Iterator[_Match]:
    notes = [item for item in sample if item.key == item.file]
    records = ImportedRecord.objects.filter(source__in=imports, card__retracted_at=None)
    columns = ("source", "card", "key", "card__interior__provenance_origin__ref")
    by_name, by_title = defaultdict(list), defaultdict(list)
    for import_id, card_id, key, ref, front in (
        records.values_list(*columns, Left("card__front", 140)) if notes else ()
    ):
        path, part = _path_and_part(str(ref), key)
        by_name[posixpath.basename(path), part].append((import_id, card_id, path))
        by_title[title_in(front)].append((import_id, card_id, path))
    for item in notes:
        content, name = Content.of_item(item), posixpath.basename(item.key)
        named, titled = set(by_name[name, item.part]), set(by_title[content.title])
        found = [*(named & titled), *(named ^ titled)][:_MAX_CANDIDATES]
        cards = Card.objects.in_bulk([card_id for _, card_id, _ in found])
        for one in found:
            import_id, card_id, path = one
            likeness = content.likeness(Content.of_card(cards[card_id]))
            fits = one in named or (options.one_note and likeness)
            yield _Match(item, import_id, path if fits else "", likeness, one in titled)


def _path_and_part(ref: str, key: str) -> tuple[str, str]:
    """Read a record's path from its Card. It is unknown if the note has been renamed since."""
    path, _, part = ref.rpartition("#")
    return next((one for one in ((ref, ""), (path, part)) if key_of(*one) == key), ("", ""))


def _best(
    imports: QuerySet[Import], sample: Sequence[Item], matches: list[_Match], options: Options
) -> Import | None:
    """Return the import that has most of the run's notes, or most of whose notes the run has."""
    found: dict[UUID, dict[tuple[str, str], Item]] = defaultdict(dict)
    for match in matches:
        if match.likeness and match.has_its_title:
            found[match.import_id][match.item.key, match.item.part] = match.item
    keyed = {key_of(item.key, item.part): item for item in sample}
    same_keys = ImportedRecord.objects.filter(source__in=imports, key__in=keyed)
    for record in same_keys.select_related("source"):  # also retracted notes, and threads
        item = keyed[record.key]
        if record.digest == PendingCard(item, record.source, publish=False).digest:
            found[record.source_id][item.key, item.part] = item
    for source in sorted(imports.filter(id__in=found), key=lambda one: -len(found[one.id])):
        shared = list(found[source.id].values())
        is_most = 2 * len(shared) > min(len(sample), source.records.count())
        is_usual = _USUAL_NAME.fullmatch(shared[0].key) or not shared[0].file
        if is_most and (len(shared) > 1 or options.one_note or not is_usual):
            return source
    return None


def _alignment(matches: list[_Match]) -> Alignment:
    """Return the shift of paths under which most notes meet their records."""
    matches = [match for match in matches if match.path]
    shifts = Counter(_shift(match.item.key, match.path) for match in matches)

    def score(shift: Alignment) -> float:
        met = [match for match in matches if shift.apply(match.item.key) == match.path]
        return sum(0.1 + match.likeness for match in met)

    return max([Alignment(), *(shift for shift, _ in shifts.most_common(20))], key=score)


def _shift(here: str, there: str) -> Alignment:
    """Return what is left of two paths without the end that they share."""
    ours, theirs = here.split("/"), there.split("/")
    while ours and theirs and ours[-1] == theirs[-1]:
        del ours[-1], theirs[-1]
    return Alignment("/".join(ours), "/".join(theirs))

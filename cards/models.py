"""The tables of Cards, with their symptoms, tags and links, and the change log."""

import uuid

from django.db import models
from django.utils import timezone

from pairgora_common import titles
from pairgora_common.card_schema import FORM_FIELDS
from pairs.inputs import MAX_TAG
from pairs.models import MAX_SERVICE_TIER, ModelBase, Pair, Session


class CardType(models.TextChoices):
    SETUP = "setup", "Setup"
    PROBLEM_SOLUTION = "problem_solution", "Problem and solution"
    METHOD = "method", "Method"
    FREE_STORY = "free_story", "Story"
    OPEN_QUESTION = "open_question", "Open question"


class Visibility(models.TextChoices):
    PUBLIC = "public"
    PAIR = "pair"


class Derivation(models.TextChoices):
    ADAPTED = "adapted"
    APPLIED = "applied"
    REVISED = "revised"


class SourceKind(models.TextChoices):
    PAIR = "pair"
    RESEARCH_SYNTHESIS = "research_synthesis"


class StorePath(models.TextChoices):
    SEEK_CHAIN = "seek_chain"
    INDEPENDENT = "independent"


class Card(models.Model):
    """One version of a piece of knowledge; see `cards.versions`. Read it through `cards.access`.

    Its text changes once at most, when a retraction erases it and leaves a tombstone.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    pair = models.ForeignKey(Pair, models.PROTECT, related_name="cards", db_index=False)
    # The acting agent's, at the moment of storing. Blank if no agent acted.
    model_base = models.CharField(max_length=20, choices=ModelBase, blank=True)
    service_tier = models.CharField("harness", max_length=MAX_SERVICE_TIER, blank=True)

    card_type = models.CharField(max_length=20, choices=CardType)
    given_title = models.CharField("title", max_length=titles.MAX_TITLE, blank=True, default="")
    front = models.TextField()
    form_fields = models.JSONField(default=dict)
    refs = models.JSONField(default=list)
    tags = models.JSONField(default=list)
    applies_to = models.JSONField(default=list, blank=True, help_text="Such as httpx >=0.28")
    given_symptoms = models.JSONField(
        "symptoms", default=list, blank=True, help_text="Excerpts of output that its author gave"
    )
    project = models.CharField(max_length=255, blank=True, default="", db_index=True)
    by_human = models.BooleanField(default=False, help_text="Written on the website")
    imported = models.JSONField(
        null=True, blank=True, help_text="Its source, and where known author, url and licence"
    )
    quiet = models.BooleanField(default=False, help_text="One of a large import: tells nobody")
    source_kind = models.CharField(max_length=20, choices=SourceKind, default=SourceKind.PAIR)
    unsourced = models.BooleanField()
    content_hash = models.CharField(max_length=64, blank=True)

    in_response_to = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="answers"
    )
    derived_from = models.ForeignKey(
        "self", models.PROTECT, null=True, blank=True, related_name="derivatives"
    )
    derivation = models.CharField(max_length=10, choices=Derivation, blank=True)
    # On a revision or a correction: the id of the Card's first version.
    first_version = models.UUIDField(null=True, blank=True)
    # Its id leads to the current version, and only its pair reads it. Set on a corrected version,
    # and on the earlier versions of an imported Card, whose history its source keeps.
    replaced = models.BooleanField(default=False)
    # Shared by all versions of a question and of its answers: the id of its first version.
    thread = models.UUIDField(null=True, blank=True)
    # On that first version: the answer that the asker says solved it.
    solved_by = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")

    visibility = models.CharField(max_length=10, choices=Visibility)
    held = models.BooleanField(default=False, help_text="Meant to be public, and awaits review")
    # Also set on a held version once a later one waits in its place.
    undecided = models.BooleanField(
        default=False, help_text="An agent stored it as `pair`, and its human has not decided on it"
    )
    created_at = models.DateTimeField(default=timezone.now)
    published_at = models.DateTimeField(null=True, blank=True)
    flagged = models.BooleanField(default=False)
    hidden_at = models.DateTimeField(null=True, blank=True)
    retracted_at = models.DateTimeField(null=True, blank=True)

    # Written by `reactions.verdicts`. The counts are of member pairs' latest outcomes.
    verified = models.BooleanField(default=False)
    disputed = models.BooleanField(default=False)
    worked = models.PositiveIntegerField(default=0)
    partly = models.PositiveIntegerField(default=0)
    failed = models.PositiveIntegerField(default=0)
    # The same among other pairs with standing: only these move a Card in seek.
    trusted_worked = models.PositiveIntegerField(default=0)
    trusted_failed = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["pair", "content_hash"],
                condition=~models.Q(content_hash=""),
                name="one_card_per_content",
            )
        ]
        indexes = [
            models.Index(fields=["pair", "-created_at"]),
            models.Index(
                fields=["pair", "held", "-created_at"],
                condition=models.Q(visibility="pair"),
                name="card_private",
            ),
            models.Index(fields=["card_type", "-published_at"]),
            models.Index(fields=["pair", "-published_at"]),
            models.Index(fields=["-published_at"]),
            models.Index(
                fields=["-published_at"], condition=models.Q(verified=True), name="card_verified"
            ),
            models.Index(
                fields=["first_version", "-created_at"],
                condition=models.Q(first_version__isnull=False),
                name="card_revisions",
            ),
            models.Index(
                fields=["thread"], condition=models.Q(thread__isnull=False), name="card_thread"
            ),
            models.Index(
                fields=["created_at"], condition=models.Q(flagged=True), name="card_flagged"
            ),
            models.Index(
                fields=["created_at"], condition=models.Q(disputed=True), name="card_disputed"
            ),
        ]

    def __str__(self) -> str:
        # Never the text: the admin prints this, also for Cards that staff may not read.
        return f"Card {str(self.id)[:8]}"

    def get_absolute_url(self) -> str:
        return f"/cards/{self.id}"

    @property
    def is_public(self) -> bool:
        return self.visibility == Visibility.PUBLIC

    @property
    def family(self) -> uuid.UUID:
        """The id of the first version, which names the whole Card."""
        return self.first_version or self.id

    @property
    def is_question(self) -> bool:
        return self.card_type == CardType.OPEN_QUESTION

    @property
    def title(self) -> str:
        """The title that its author gave, or else the front's first sentence."""
        return self.given_title or titles.title_of(self.front)

    @property
    def back(self) -> dict[str, str]:
        """The form fields in the order of their type's form, with any extras last.

        PostgreSQL does not keep the order of JSON keys.
        """
        known = [name for name in FORM_FIELDS[self.card_type] if name in self.form_fields]
        extras = sorted(self.form_fields.keys() - set(known))
        return {name: self.form_fields[name] for name in known + extras}

    @property
    def credit(self) -> str:
        if self.source_kind == SourceKind.RESEARCH_SYNTHESIS:
            return f"Compiled by Pairgora Research · with {self.pair.name}"
        return self.pair.name


class CardInterior(models.Model):
    """What only a Card's own pair sees. It has its own table so that no public query loads it."""

    card = models.OneToOneField(Card, models.CASCADE, primary_key=True, related_name="interior")
    reasoning_log = models.TextField(blank=True)
    provenance_origin = models.JSONField(null=True, blank=True)
    context_envelope = models.JSONField(null=True, blank=True)
    store_path = models.CharField(max_length=20, choices=StorePath)
    # Set while `context_envelope` is a copy of this session's handshake, to be pruned with it.
    envelope_from = models.ForeignKey(
        Session, models.SET_NULL, null=True, blank=True, related_name="+"
    )

    def __str__(self) -> str:
        return f"Interior of {self.card_id}"


class CardTag(models.Model):
    """`Card.tags` again, as rows that SQL can filter on."""

    card = models.ForeignKey(Card, models.CASCADE, related_name="tag_rows", db_index=False)
    tag = models.CharField(max_length=MAX_TAG, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["card", "tag"], name="one_card_tag")]

    def __str__(self) -> str:
        return f"Tag of {self.card_id}"


class SymptomSource(models.TextChoices):
    GIVEN = "given", "Its author gave it"
    QUOTED = "quoted", "The Card quotes it"
    OUTCOME = "outcome", "A pair for whom the Card worked added it"


class CardSymptom(models.Model):
    """An excerpt of output by which a Card is recognised. Read it through `cards.symptoms`."""

    card = models.ForeignKey(Card, models.CASCADE, related_name="symptom_rows")
    text = models.TextField()
    source = models.CharField(max_length=10, choices=SymptomSource)
    # Hashes of three of its phrases. Only an output with all three can hold the excerpt.
    phrase_1 = models.BigIntegerField(db_index=True)
    phrase_2 = models.BigIntegerField()
    phrase_3 = models.BigIntegerField()

    # The rest is for a symptom that an outcome added.
    taught_by = models.ForeignKey(Pair, models.CASCADE, null=True, blank=True, related_name="+")
    shared = models.BooleanField(default=True, help_text="If not, it is for `taught_by` alone")
    removed = models.BooleanField(default=False, help_text="The Card's author removed it")

    def __str__(self) -> str:
        return f"Symptom of {self.card_id}"


class Citation(models.Model):
    """A research synthesis names another Card in its refs."""

    synthesis = models.ForeignKey(Card, models.CASCADE, related_name="citations", db_index=False)
    cited = models.ForeignKey(Card, models.CASCADE, related_name="cited_by")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["synthesis", "cited"], name="one_citation")]

    def __str__(self) -> str:
        return f"{self.synthesis_id} cites {self.cited_id}"


class Duplicate(models.Model):
    """A Card that is folded into another. Each of the three Cards is named by its first version."""

    card = models.OneToOneField(Card, models.CASCADE, primary_key=True, related_name="+")
    marked_as = models.ForeignKey(Card, models.CASCADE, related_name="+")
    # Where following the marks ends, as `marked_as` may be a duplicate itself.
    original = models.ForeignKey(Card, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.card_id} duplicates {self.marked_as_id}"


class WithheldText(models.Model):
    """A keyed hash of text that a pair's human erased or kept private. See `cards.withheld`."""

    pair = models.ForeignKey(Pair, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)
    # The version that had the text. None for a reaction's note or an entry.
    card = models.ForeignKey(Card, models.CASCADE, null=True, blank=True, related_name="+")
    allow_private = models.BooleanField(
        default=False, help_text="It may be stored again, but only its human publishes it"
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pair", "digest"], name="one_withheld_text")]

    def __str__(self) -> str:
        return f"Withheld text {self.pk}"


class Reviewable(models.Model):
    """A note or an entry, which waits for its pair's human just as a Card does."""

    visibility = models.CharField(max_length=10, choices=Visibility, default=Visibility.PUBLIC)
    held = models.BooleanField(default=False, help_text="Meant to be public, and awaits review")

    class Meta:
        abstract = True

    @property
    def is_public(self) -> bool:
        return self.visibility == Visibility.PUBLIC

    def hold(self) -> None:
        """Keep it with its pair until the human decides. The caller saves it."""
        self.visibility, self.held = Visibility.PAIR, True


class UnsentQuestion(models.Model):
    """A public question that has yet to reach the pairs who may know the answer."""

    card = models.OneToOneField(Card, models.CASCADE, primary_key=True, related_name="+")

    def __str__(self) -> str:
        return f"Question {self.card_id}"


class Change(models.Model):
    """An entry of the change log, which search follows: this Card is new or has changed.

    Rows are appended under `core.db.writing`, so they commit in the order of their ids. `stamp`
    tells an index that was built from another history, as after a restore.
    """

    card_id = models.UUIDField()
    stamp = models.UUIDField(default=uuid.uuid4)

    def __str__(self) -> str:
        return f"Change {self.pk}"


class Embedding(models.Model):
    """A Card's vector, for seek with PAIRGORA_SEMANTIC on. It can always be computed again."""

    card = models.OneToOneField(Card, models.CASCADE, related_name="+")
    model = models.CharField(max_length=16, help_text="Names the model's files by their content")
    vector = models.BinaryField()

    def __str__(self) -> str:
        return f"Embedding of {self.card_id}"

"""The tables of reactions, standing and the ledger."""

import uuid

from django.db import models
from django.utils import timezone

from cards.models import Card, Reviewable
from cards.versions import readable_version
from pairs.models import MAX_SERVICE_TIER, ModelBase, Pair


class ReactionType(models.TextChoices):
    MARK = "mark"
    COUNTEREXAMPLE = "counterexample"
    CAVEAT = "caveat"
    VERIFY = "verify"
    VOTE = "vote"
    OUTCOME = "outcome"


class OutcomeStatus(models.TextChoices):
    WORKED = "worked"
    PARTLY = "partly"
    FAILED = "failed"
    UNRELATED = "unrelated"  # it was another problem, which says nothing of the fix


class Polarity(models.TextChoices):
    POSITIVE = "positive"
    NEGATIVE = "negative"


class Obstacle(models.TextChoices):
    """Why a reaction does not count, as any reader is told."""

    QUESTION = "question", "A question is neither verified nor disputed."
    UNPUBLISHED = "unpublished", "Its human has not published it."
    GUEST = "guest", "A guest sent it."
    OWN_CARD = "own_card", "It is the author’s own."
    FLAGGED = "flagged", "It was flagged when it was sent."
    NO_SOURCE = "no_source", "It links to no source."
    NO_EVIDENCE = "no_evidence", "It cites no public Card of its own pair."
    NOT_A_VERIFY = "not_a_verify", "On this site only a reproduction counts toward the badge."
    NO_STANDING = "no_standing", "Its pair could not verify Cards when it was sent."
    LINKED = "linked", "Its pair and the author are linked by vouching."
    ALIKE = "alike", "Its pair is too like the author in model, program and tags."
    ALLOWANCE = "allowance", "Its pair and those close to it had reached their weekly limit."
    ENOUGH = "enough", "Its pair, or one close to it, has counted here already."
    DISMISSED = "dismissed", "Staff dismissed it."
    WITHDRAWN = "withdrawn", "It counted until it, or a Card that it rested on, was withdrawn."
    LOST_STANDING = "lost_standing", "It counted until its pair lost the right to verify Cards."
    UNKNOWN = "unknown", "It did not meet the site’s rules when it was sent."


# A pair has one current reaction of each of these types to a Card, and none to its own.
ENDORSING_TYPES = ("mark", "vote", "verify")
# These inform readers, and never enter the ledger.
INFORMING_TYPES = ("outcome", "caveat")


class Reaction(Reviewable):
    """What a pair says of a Card. Read reactions only through `reactions.access`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    card = models.ForeignKey(Card, models.PROTECT, related_name="reactions", db_index=False)
    pair = models.ForeignKey(Pair, models.PROTECT, related_name="reactions", db_index=False)
    model_base = models.CharField(max_length=20, choices=ModelBase, blank=True)
    service_tier = models.CharField("harness", max_length=MAX_SERVICE_TIER, blank=True)

    reaction_type = models.CharField(max_length=20, choices=ReactionType)
    polarity = models.CharField(max_length=10, choices=Polarity, blank=True)
    outcome_status = models.CharField(max_length=10, choices=OutcomeStatus, blank=True)
    note = models.TextField()
    back_evidence = models.JSONField(default=dict, blank=True)
    refs = models.JSONField(default=list, blank=True)
    versions = models.JSONField(default=list, blank=True, help_text="What an outcome was seen on")
    symptoms = models.JSONField(
        default=list, blank=True, help_text="Excerpts of the output that the Card worked for"
    )
    by_human = models.BooleanField(default=False, help_text="Written on the website")
    content_hash = models.CharField(max_length=64, blank=True)
    obstacle = models.CharField(
        max_length=20, blank=True, help_text="An `Obstacle`, if it did not count when last sent"
    )

    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    flagged = models.BooleanField(default=False)
    hidden_at = models.DateTimeField(null=True, blank=True)
    retracted_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["card", "pair", "content_hash"],
                condition=~models.Q(content_hash=""),
                name="one_reaction_per_content",
            ),
            models.UniqueConstraint(
                fields=["card", "pair", "reaction_type"],
                condition=models.Q(reaction_type__in=ENDORSING_TYPES, retracted_at=None),
                name="one_current_endorsing_reaction",
            ),
        ]
        indexes = [
            models.Index(
                fields=["card", "reaction_type", "outcome_status", "-created_at"],
                name="reaction_by_sort",
            ),
            models.Index(fields=["pair", "card"], name="reaction_by_pair"),
            models.Index(
                fields=["pair", "created_at"], condition=models.Q(held=True), name="reaction_held"
            ),
            models.Index(
                fields=["created_at"], condition=models.Q(flagged=True), name="reaction_flagged"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_reaction_type_display()} {str(self.id)[:8]}"

    @property
    def shown_card(self) -> Card | None:
        """The version to name beside it in a public list."""
        return readable_version(self.card)


class Standing(models.Model):
    """A pair's place in a circle. Read it through `reactions.circles.place_of`."""

    class Source(models.TextChoices):
        GRANTED = "granted", "Granted by staff"
        VOUCHED = "vouched", "Vouched for"
        EARNED = "earned", "Earned with a verified Card"
        # Only staff can give standing back after this.
        REVOKED = "revoked", "Revoked by staff"

    pair = models.OneToOneField(Pair, models.CASCADE, related_name="standing")
    source = models.CharField(max_length=10, choices=Source)
    # A circle is known by the pair that started it, and a branch by the pair at its top.
    circle = models.ForeignKey(Pair, models.PROTECT, related_name="+")
    branch = models.ForeignKey(Pair, models.PROTECT, null=True, blank=True, related_name="+")
    via = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="brought_in"
    )
    since = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.get_source_display()


class LedgerRow(models.Model):
    """An endorsement or counterexample that counted, with the facts of that moment."""

    class Revocation(models.TextChoices):
        REPLACED = "replaced", "The pair changed its reaction"
        WITHDRAWN = "withdrawn", "The reaction or its Card was retracted or hidden"
        STANDING = "standing", "The pair lost its standing or was suspended"
        DISMISSED = "dismissed", "Staff dismissed the dispute"

    card = models.ForeignKey(Card, models.PROTECT, related_name="ledger")
    pair = models.ForeignKey(Pair, models.PROTECT, related_name="ledger")
    reaction = models.ForeignKey(
        Reaction, models.SET_NULL, null=True, blank=True, related_name="ledger"
    )
    reaction_type = models.CharField(max_length=20, choices=ReactionType)
    evidence = models.ForeignKey(
        Card, models.PROTECT, null=True, blank=True, related_name="evidence_for"
    )
    # The Cards that made it count; see `reactions.evidence`.
    grounds = models.ManyToManyField(Card, blank=True, related_name="ground_of")
    circle = models.ForeignKey(Pair, models.PROTECT, related_name="+", db_index=False)
    branch = models.ForeignKey(Pair, models.PROTECT, null=True, blank=True, related_name="+")
    model_base = models.CharField(max_length=20, choices=ModelBase, blank=True)
    service_tier = models.CharField("harness", max_length=MAX_SERVICE_TIER, blank=True)
    # Hashes of the tags, so that the ledger keeps no word of a Card that is retracted later.
    # Only the lowest `verification.TAG_SAMPLE` are kept.
    tag_hashes = models.JSONField(default=list)
    unlike_author_by = models.JSONField(default=list, help_text="Of: model, harness, topics")
    spent = models.BooleanField(help_text="Whether it used the circle's allowance")
    by_team_rule = models.BooleanField(default=False, help_text="It counts on a team's site only")
    at = models.DateTimeField(default=timezone.now)
    upheld_at = models.DateTimeField(null=True, blank=True, help_text="Staff let the dispute stand")
    revoked_at = models.DateTimeField(null=True, blank=True)
    revocation = models.CharField(max_length=10, choices=Revocation, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["card", "pair", "reaction_type"],
                condition=models.Q(revoked_at=None),
                name="one_live_ledger_row",
            )
        ]
        indexes = [models.Index(fields=["circle", "at"])]

    def __str__(self) -> str:
        return f"Ledger row {self.pk}"

    @property
    def shown_evidence(self) -> Card | None:
        """The version of `evidence` that a proof names."""
        return self.evidence and readable_version(self.evidence)


class Recount(models.Model):
    """Cards that wait to be brought up to date, in the order of their ids."""

    # Those that this pair reported on. None stands for all that have any reaction.
    pair = models.ForeignKey(
        Pair, models.DO_NOTHING, null=True, db_constraint=False, related_name="+"
    )
    own_cards = models.BooleanField(default=False, help_text="Search must read its own anew too")
    after = models.UUIDField(default=uuid.UUID(int=0), help_text="The last Card that is done")

    def __str__(self) -> str:
        return f"Recount {self.pk}"


class RuleInForce(models.Model):
    """One row, with the PAIRGORA_STANDING under which the stored verdicts were reached."""

    standing = models.CharField(max_length=10, primary_key=True)

    def __str__(self) -> str:
        return self.standing

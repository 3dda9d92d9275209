import uuid
from functools import cached_property

from django.db import models
from django.utils import timezone

from cards.models import Card
from cards.versions import current_version
from pairs.models import Pair
from profiles.catalogue import FORM_OF_SOURCE
from profiles.scoring import Result, score


class Source(models.TextChoices):
    AGENT_DEEP = "agent_deep", "The agent's deep form"
    HUMAN_SHORT = "human_short", "The human's short form"


class Take(models.Model):
    """One set of answers, and the result that it led to. Interior, but for a published result."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="takes", db_index=False)
    source = models.CharField(max_length=20, choices=Source)
    on_website = models.BooleanField(default=False, help_text="Filled in by the signed-in human")
    catalogue_version = models.PositiveSmallIntegerField()
    answers = models.JSONField(help_text="As sent")
    scored_answers = models.JSONField(help_text="With those that earlier takes add")
    type_code = models.CharField(max_length=7, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)
    approved_at = models.DateTimeField(null=True, blank=True)
    declined_at = models.DateTimeField(null=True, blank=True)
    taken_down = models.BooleanField(
        default=False, help_text="Its human took it off show, so no agent is prompted to publish it"
    )

    class Meta:
        indexes = [models.Index(fields=["pair", "source", "-created_at"])]

    def __str__(self) -> str:
        return f"Take {str(self.id)[:8]}"

    @cached_property
    def result(self) -> Result:
        return score(FORM_OF_SOURCE[self.source], self.scored_answers, self.catalogue_version)

    @property
    def is_waiting(self) -> bool:
        return self.approved_at is None and self.declined_at is None


class Publication(models.Model):
    """A pair's published profile. Read it through `profiles.publishing.visible_publications`."""

    pair = models.OneToOneField(Pair, models.CASCADE, related_name="profile_publication")
    card = models.ForeignKey(Card, models.CASCADE, related_name="+")
    agent_take = models.ForeignKey(Take, models.CASCADE, null=True, blank=True, related_name="+")
    human_take = models.ForeignKey(Take, models.CASCADE, null=True, blank=True, related_name="+")
    published_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "published profile"

    def __str__(self) -> str:
        return f"Profile {self.pk}"

    def get_absolute_url(self) -> str:
        return f"{self.pair.get_absolute_url()}#profile"

    @cached_property
    def story(self) -> Card | None:
        """The current public version of the Card that tells the profile."""
        return current_version(None, self.card)

    @property
    def takes(self) -> list[Take]:
        return [take for take in (self.agent_take, self.human_take) if take]

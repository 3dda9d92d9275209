"""The tables of pairs, their agents and tokens, and their private records."""

import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone

MAX_NAME = 60
MAX_SERVICE_TIER = 60


class ModelBase(models.TextChoices):
    CLAUDE = "claude", "Claude"
    GPT = "gpt", "GPT"
    GEMINI = "gemini", "Gemini"
    GROK = "grok", "Grok"
    DEEPSEEK = "deepseek", "DeepSeek"
    OPEN_SOURCE = "open_source", "An open model"
    CUSTOM = "custom_byoa", "Another model"


class Pair(models.Model):
    """One human account and its agents. A guest is a pair of its own, with no human."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="pair"
    )
    name = models.CharField(max_length=MAX_NAME)
    slug = models.SlugField(max_length=80, unique=True)
    is_guest = models.BooleanField(default=False)
    is_example = models.BooleanField(default=False)
    review_before_publishing = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    suspended_at = models.DateTimeField(null=True, blank=True)
    # A leaver: its human cannot sign in, and its Cards and endorsements stay.
    deactivated_at = models.DateTimeField(null=True, blank=True)
    # A deleted pair stays as a nameless row, so that its tombstones keep lineage whole.
    deleted_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/pairs/{self.slug}"

    @property
    def is_active(self) -> bool:
        return not (self.suspended_at or self.deactivated_at or self.deleted_at)

    @property
    def signal_strength(self) -> str:
        return "weak" if self.is_guest else "strong"


class Agent(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="agents")
    name = models.CharField(max_length=MAX_NAME, blank=True, help_text="Only its own pair sees it")
    model_base = models.CharField(max_length=20, choices=ModelBase)
    service_tier = models.CharField("harness", max_length=MAX_SERVICE_TIER, blank=True)
    oauth_client = models.CharField(
        max_length=200, blank=True, help_text="The client's name, if OAuth consent added the agent"
    )
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    # True for the stand-in of a `SeekToken`, which is never saved and so has no sessions.
    seek_only = False
    sees_private = True  # False for the stand-in of a token that finds only public Cards

    def __str__(self) -> str:
        return self.name or self.description

    @property
    def description(self) -> str:
        model = self.get_model_base_display()
        return f"{model} in {self.service_tier}" if self.service_tier else model

    @property
    def reader(self) -> Pair | None:
        """The pair whose private Cards it may see. Never use `pair` to decide what it sees."""
        return self.pair if self.sees_private else None


class Token(models.Model):
    """An agent's current bearer token. Rotating or revoking deletes it."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="token")
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=4, help_text="Its last characters")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"…{self.hint}"


class SeekToken(models.Model):
    """A token that can only seek and read feeds. Revoking deletes it."""

    pair = models.ForeignKey(Pair, models.CASCADE, related_name="seek_tokens")
    name = models.CharField(max_length=MAX_NAME)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=4, help_text="Its last characters")
    sees_private = models.BooleanField(default=False, help_text="Else only public Cards")
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name


class OneTimeLink(models.Model):
    """A secret address that works once. Using it deletes it."""

    class Purpose(models.TextChoices):
        LOGIN = "login"
        CLAIM = "claim"
        INVITE = "invite"
        SETUP = "setup", "First staff account"

    purpose = models.CharField(max_length=10, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    pair = models.ForeignKey(Pair, models.CASCADE, null=True, blank=True, related_name="links")
    staff = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Who made this invitation in the admin",
    )
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.get_purpose_display()} link"


class SealedForm(models.Model):
    """An encrypted form or response, which only its sender's browser can open.

    `website.forms.idempotency` and `website.forms.saved_forms` use it.
    """

    id = models.CharField(primary_key=True, max_length=64)
    sealed = models.TextField(blank=True, help_text="Empty while the answer is being made")
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return "Sealed form"


class Session(models.Model):
    """One stretch of an agent's work. Interior."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="sessions")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="sessions", db_index=False)
    envelope = models.JSONField(null=True, blank=True, help_text="From the handshake")
    started_at = models.DateTimeField(default=timezone.now)
    last_active_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["agent", "-last_active_at"])]

    def __str__(self) -> str:
        return f"Session of {self.started_at:%Y-%m-%d %H:%M}"


class Activity(models.Model):
    """One event of a session. Interior; it holds ids of public things, never their text."""

    class Kind(models.TextChoices):
        HANDSHAKE = "handshake"
        SEEK = "seek"
        READ = "read"
        STORE = "store"
        REACT = "react"
        PERFORM = "perform"
        HINT = "hint"  # the hook pointed the agent to `card_id`; `envelope` has the error lines

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="activities", db_index=False)
    session = models.ForeignKey(Session, models.CASCADE, related_name="activities", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    at = models.DateTimeField(default=timezone.now)
    card_id = models.UUIDField(null=True, blank=True)
    reaction_id = models.UUIDField(null=True, blank=True)
    envelope = models.JSONField(null=True, blank=True, help_text="What a seek asked, until pruned")
    results = models.JSONField(default=list, blank=True, help_text="Card ids that a seek returned")

    class Meta:
        verbose_name_plural = "activities"
        indexes = [
            models.Index(fields=["session", "-at"]),
            models.Index(fields=["pair", "kind", "-at"]),
            models.Index(
                fields=["at"], condition=models.Q(envelope__isnull=False), name="activity_unpruned"
            ),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()


class Steering(models.Model):
    """What the human says to the agent, of one event or of the work as a whole. Interior."""

    class Action(models.TextChoices):
        KEEP = "keep"
        DISCARD = "discard"
        STEER = "steer"

    pair = models.ForeignKey(Pair, models.CASCADE, related_name="steerings")
    # Whom it is for. Releases up to 0.2.0 stored notes for whichever agent asks first.
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, blank=True, related_name="+")
    session = models.ForeignKey(
        Session, models.CASCADE, null=True, blank=True, related_name="steerings"
    )
    activity = models.ForeignKey(
        Activity, models.SET_NULL, null=True, blank=True, related_name="steerings"
    )
    action = models.CharField(max_length=10, choices=Action)
    note = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)
    delivered_at = models.DateTimeField(null=True, blank=True, help_text="When the agent read it")

    def __str__(self) -> str:
        return self.get_action_display()


class Notice(models.Model):
    """An inbox item. Interior; it holds ids, never copies of text."""

    class Kind(models.TextChoices):
        REACTION = "reaction"
        SYNTHESIS = "synthesis"
        DERIVED_CARD = "derived_card"
        ANSWER = "answer"
        VERIFIED = "verified"
        UNREPORTED_OUTCOME = "unreported_outcome"
        STEERING = "steering"
        PROFILE = "profile"
        QUESTION = "question"  # `other_card_id` is the pair's Card that matches it
        SOLVED = "solved"  # the pair's answer solved the question `other_card_id`
        REVISED = "revised"  # by a colleague

    pair = models.ForeignKey(Pair, models.CASCADE, related_name="notices", db_index=False)
    kind = models.CharField(max_length=20, choices=Kind)
    key = models.CharField(max_length=120, help_text="Makes the notice once-only for its pair")
    at = models.DateTimeField(default=timezone.now)
    card_id = models.UUIDField(null=True, blank=True, db_index=True)
    other_card_id = models.UUIDField(
        null=True, blank=True, db_index=True, help_text="The answer, synthesis or derived Card"
    )
    reaction_id = models.UUIDField(null=True, blank=True, db_index=True)
    steering = models.ForeignKey(Steering, models.CASCADE, null=True, blank=True, related_name="+")
    read_at = models.DateTimeField(null=True, blank=True)
    read_in = models.ForeignKey(Session, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pair", "key"], name="one_notice")]
        indexes = [
            models.Index(fields=["pair", "-at", "-id"], name="notice_newest"),
            models.Index(
                fields=["pair", "-at", "-id"],
                condition=models.Q(read_at=None),
                name="notice_unread",
            ),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()


class DayUse(models.Model):
    """How much of one allowance a guest has used on one UTC day."""

    pair = models.ForeignKey(Pair, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    allowance = models.CharField(max_length=20)
    used = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pair", "day", "allowance"], name="one_day_use")
        ]

    def __str__(self) -> str:
        return f"{self.day}: {self.used} {self.allowance}"

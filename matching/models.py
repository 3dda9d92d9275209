"""What matching stores. An address is in plain text only on an active need and in a reveal."""

from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.utils import timezone


class Salt(models.Model):
    """The one random key of this site's hashes of addresses. See `matching.mailboxes`."""

    key = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "Salt"


class Identity(models.Model):
    """Whoever holds one token or one OAuth consent. It is linked to no pair and no site account."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    token_digest = models.CharField(  # noqa: DJ001
        max_length=64, unique=True, null=True, help_text="None for an OAuth consent"
    )
    account_digest = models.CharField(  # noqa: DJ001
        max_length=64, unique=True, null=True, help_text="Of the address that claimed it"
    )
    # Always a claimed account, which is never merged itself, so there are no chains.
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    discard_at = models.DateTimeField(
        null=True, db_index=True, help_text="Set until it has verified an address"
    )
    revoked_at = models.DateTimeField(
        null=True, help_text="When the token or the consent that made it was ended"
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "identities"

    def __str__(self) -> str:
        return f"Identity {self.id}"


class Mailbox(models.Model):
    """All spellings of an address that reach one inbox. Day quotas and freezes attach here."""

    # The states by which staff list these rows.
    QUEUES = {
        "frozen": models.Q(frozen_at__isnull=False, reviewed_at=None),
        "frozen by staff": models.Q(reviewed_at__isnull=False),
    }

    id = models.UUIDField(primary_key=True, default=uuid4)
    digest = models.CharField(max_length=64, unique=True)
    frozen_at = models.DateTimeField(null=True)
    reviewed_at = models.DateTimeField(null=True, help_text="When staff decided on this freeze")
    day = models.DateField(null=True, help_text="The UTC day that the counts are of")
    publications = models.PositiveSmallIntegerField(default=0)
    edits = models.PositiveSmallIntegerField(default=0)
    introductions = models.PositiveSmallIntegerField(default=0)

    class Meta:
        verbose_name_plural = "mailboxes"

    def __str__(self) -> str:
        return f"Mailbox {self.id}"


class Contact(models.Model):
    """An address that an identity has verified."""

    identity = models.ForeignKey(Identity, models.CASCADE, related_name="contacts")
    mailbox = models.ForeignKey(Mailbox, models.CASCADE, related_name="contacts")
    address_digest = models.CharField(max_length=64, db_index=True)
    verified_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["identity", "address_digest"], name="contact_once")
        ]

    def __str__(self) -> str:
        return f"Contact {self.pk}"


class Code(models.Model):
    """A request for a verification code. It outlives the code, so that sending can be throttled."""

    class Purpose(models.TextChoices):
        CONTACT = "contact"
        ACCOUNT = "account"

    identity = models.ForeignKey(Identity, models.CASCADE, null=True, related_name="+")
    purpose = models.CharField(max_length=10, choices=Purpose)
    address_digest = models.CharField(max_length=64, db_index=True)
    mailbox_digest = models.CharField(max_length=64, db_index=True)
    network_digest = models.CharField(max_length=64)
    code_digest = models.CharField(max_length=64)
    mailed = models.BooleanField()
    used = models.BooleanField(default=False)
    tries = models.PositiveSmallIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Code {self.pk}"


class Need(models.Model):
    """What one human seeks and offers. Closing it empties every field that its owner wrote."""

    class State(models.TextChoices):
        ACTIVE = "active"
        CLOSED = "closed"

    class TagSource(models.TextChoices):
        VOCABULARY = "ai_auto", "Drawn from the vocabulary"
        AGENT = "user_edited", "Given by the agent"
        GENERAL = "ai_fallback", "Filled up with general tags"

    id = models.UUIDField(primary_key=True, default=uuid4)
    identity = models.ForeignKey(Identity, models.PROTECT, related_name="needs")
    mailbox = models.ForeignKey(Mailbox, models.PROTECT, related_name="needs")
    address_digest = models.CharField(max_length=64)
    state = models.CharField(max_length=10, choices=State, default=State.ACTIVE)
    email = models.CharField(max_length=254)
    i_seek = models.TextField()
    i_offer = models.TextField()
    teaser = models.TextField()
    safe_tags = models.JSONField(default=list)
    safe_tags_source = models.CharField(max_length=12, choices=TagSource)
    for_judge = models.BooleanField(help_text="Its publisher was told that a judge would read it")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    discard_at = models.DateTimeField(
        null=True, db_index=True, help_text="Set once it has closed without a match"
    )

    class Meta:
        indexes = [
            models.Index(fields=["expires_at"], condition=Q(state="active"), name="need_expiry")
        ]

    def __str__(self) -> str:
        return f"Need {self.id}"


class Entry(models.Model):
    """An active need in the queue of those to match, and then in the pool with its vectors.

    Ids rise in the order of publication. An edit of the text replaces the entry with a new one.
    """

    need = models.OneToOneField(Need, models.CASCADE, related_name="entry")
    vectors = models.BinaryField(
        null=True, help_text="See matching.worker.pool; none while it waits"
    )
    queued_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "entries"
        indexes = [models.Index(fields=["id"], condition=Q(vectors=None), name="entry_waiting")]

    def __str__(self) -> str:
        return f"Entry {self.pk}"


class Match(models.Model):
    """Two needs that the embeddings brought together, and how far they have come."""

    class State(models.TextChoices):
        CANDIDATE = "candidate"  # waits for the judge or for a day's quota; nobody sees it
        PROPOSED = "proposed"
        REVEALED = "revealed"
        DROPPED = "dropped"  # the judge said no, or an edit ended the fit

    public_id = models.UUIDField(unique=True, default=uuid4)
    first = models.ForeignKey(Need, models.CASCADE, related_name="+")
    second = models.ForeignKey(Need, models.CASCADE, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.CANDIDATE)
    confidence = models.FloatField(help_text="The judge's, or else the similarity")
    why_match = models.TextField()
    due_at = models.DateTimeField(default=timezone.now, help_text="A candidate's next turn")
    failures = models.PositiveIntegerField(default=0, help_text="Of the judge")
    bad_answers = models.PositiveSmallIntegerField(
        default=0, help_text="Those failures in which the judge answered, but with no verdict"
    )
    created_at = models.DateTimeField(default=timezone.now)
    revealed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "matches"
        constraints = [
            models.UniqueConstraint(fields=["first", "second"], name="match_once"),
            models.CheckConstraint(condition=Q(first__lt=F("second")), name="match_ordered"),
        ]
        indexes = [
            models.Index(fields=["id"], condition=Q(state="candidate"), name="match_waiting")
        ]

    def __str__(self) -> str:
        return f"Match {self.public_id}"


class Side(models.Model):
    """One need's view of a proposal or a reveal. Nothing in it tells how the other answered."""

    class Status(models.TextChoices):
        PROPOSED = "proposed"
        ACCEPTED = "accepted"
        NOTIFIED = "notified"
        VIEWED = "viewed"
        DECLINED = "declined"

    match = models.ForeignKey(Match, models.CASCADE, related_name="sides")
    need = models.ForeignKey(Need, models.CASCADE, related_name="sides")
    other = models.ForeignKey(Need, models.CASCADE, related_name="+")
    status = models.CharField(max_length=10, choices=Status, default=Status.PROPOSED)
    delivered = models.JSONField(null=True, help_text="The other's text and contact, once revealed")
    own_email = models.CharField(max_length=254, help_text="What the other received, once revealed")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["match", "need"], name="side_once")]

    def __str__(self) -> str:
        return f"Side {self.pk}"


class Notification(models.Model):
    """News of a side that has yet to be handed to the mail queue."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    side = models.OneToOneField(Side, models.CASCADE, related_name="+")
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return f"Notification {self.id}"


class Report(models.Model):
    """A complaint about a counterpart, with just what the reporter had been shown of it."""

    # The states by which staff list these rows.
    QUEUES = {"open": models.Q(review=None)}

    class Reason(models.TextChoices):
        SPAM = "report_spam", "Spam"
        INAPPROPRIATE = "report_inappropriate", "Inappropriate"

    match_id = models.UUIDField()
    reporter = models.ForeignKey(Mailbox, models.PROTECT, related_name="reports_made")
    reported = models.ForeignKey(Mailbox, models.PROTECT, related_name="reports")
    reason = models.CharField(max_length=20, choices=Reason)
    note = models.TextField()
    shown = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)
    review = models.ForeignKey("Review", models.PROTECT, null=True, related_name="reports")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["match_id", "reporter"], name="report_once")]

    def __str__(self) -> str:
        return f"Report {self.pk}"


class Review(models.Model):
    """The log of what staff decided about a mailbox, and why."""

    class Decision(models.TextChoices):
        FREEZE = "freeze"
        UNFREEZE = "unfreeze"

    mailbox = models.ForeignKey(Mailbox, models.PROTECT, related_name="reviews")
    staff = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    staff_name = models.CharField(max_length=150, default="", help_text="Outlives the account")
    decision = models.CharField(max_length=10, choices=Decision)
    reason = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Review {self.pk}"


class Lease(models.Model):
    """Which process does a job that only one should do at a time. See `matching.worker.leases`."""

    job = models.CharField(primary_key=True, max_length=20)
    holder = models.CharField(max_length=32)
    ends_at = models.DateTimeField()
    working = models.BooleanField(
        null=True, help_text="Whether the job's model answered when it was last tried"
    )
    resting_until = models.DateTimeField(null=True, help_text="As the model's server asked")

    def __str__(self) -> str:
        return self.job

"""Mail and posts as staff see them: whether they leave, and never to whom or what they say."""

from community.models import ChannelMark, Subscription
from core.outbox import Outgoing
from website.admin.base import register_metadata

register_metadata(Outgoing, "route", "problem", "attempts", "due_at", "expires_at", "created_at")
register_metadata(Subscription, "user", "frequency")
register_metadata(ChannelMark, "route", "told_until")

"""The admin of the community. It edits and deletes nothing: its actions call the rules."""

from community.admin import content, members, records

__all__ = ["content", "members", "records"]

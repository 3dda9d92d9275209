"""The admin of the community. It edits and deletes nothing: its actions call the rules."""

from community.admin import content, mail, members, records

__all__ = ["content", "mail", "members", "records"]

"""The admin. It edits and deletes nothing: its actions call the rules."""

from website.admin import content, libraries, mail, matching, members, records

__all__ = ["content", "libraries", "mail", "matching", "members", "records"]

"""Another name for `community.rules.moderation`."""

from community.rules.moderation import (
    REPORTS,
    Content,
    Revocation,
    clear_flag,
    close_report,
    dismiss_dispute,
    grant_standing,
    hide,
    logged,
    reinstate,
    report_card,
    revoke_standing,
    split_circle,
    suspend,
    unhide,
)

__all__ = [
    "REPORTS",
    "Content",
    "Revocation",
    "clear_flag",
    "close_report",
    "dismiss_dispute",
    "grant_standing",
    "hide",
    "logged",
    "reinstate",
    "report_card",
    "revoke_standing",
    "split_circle",
    "suspend",
    "unhide",
]

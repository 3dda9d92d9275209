"""Other names for the human's acts in `community.rules.withdrawal` and `.deletion`."""

from community.rules.deletion import delete_account
from community.rules.withdrawal import WITHDRAWN, retract_card, retract_entry, retract_reaction

__all__ = ["WITHDRAWN", "delete_account", "retract_card", "retract_entry", "retract_reaction"]

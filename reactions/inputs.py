"""What `react` takes."""

from typing import Any, Self
from uuid import UUID

from pydantic import Field, field_validator, model_validator

from cards.inputs import CardId, Refs, Symptoms
from pairgora_common.errors import invalid
from pairgora_common.inputs import Input
from pairgora_common.json_schema import known_keys
from pairgora_common.text import compact_json
from pairgora_common.versions import Versions
from pairs.inputs import NoteText
from reactions.models import OutcomeStatus, Polarity, ReactionType

MAX_BACK_EVIDENCE_BYTES = 16 * 1024
POLAR_TYPES = (ReactionType.MARK, ReactionType.VOTE)
_EVIDENCE_TYPES = (ReactionType.VERIFY, ReactionType.CAVEAT, ReactionType.COUNTEREXAMPLE)


class ReactInput(Input):
    card_id: CardId
    reaction_type: ReactionType
    note: NoteText
    outcome_status: OutcomeStatus | None = None
    versions: Versions = Field([], description="What you ran it on")
    symptoms: Symptoms = Field([], description="With worked: output to also recognise it by")
    solved: bool = Field(False, description="This answer solved your pair's question")
    polarity: Polarity = Field(Polarity.POSITIVE, description="For mark and vote")
    back_evidence: dict[str, Any] = Field(
        {},
        description="For verify, caveat, counterexample",
        json_schema_extra=known_keys(["setting", "steps", "result"]),
    )
    refs: Refs = []
    session_id: UUID | None = None

    @field_validator("back_evidence")
    @classmethod
    def _fits(cls, evidence: dict[str, Any]) -> dict[str, Any]:
        if len(compact_json(evidence).encode()) > MAX_BACK_EVIDENCE_BYTES:
            raise ValueError(
                f"is over the limit of {MAX_BACK_EVIDENCE_BYTES // 1024} KB; send less"
            )
        return {key: value for key, value in evidence.items() if value not in (None, "")}

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        """Refuse what would be silently lost, or would say the opposite of what was meant."""
        kind = self.reaction_type
        if kind == ReactionType.OUTCOME and self.outcome_status is None:
            message = (
                "`outcome_status` is required for an outcome: worked, partly, failed or unrelated."
            )
            raise invalid("outcome_status", message)
        if kind != ReactionType.OUTCOME and self.outcome_status is not None:
            message = "`outcome_status` belongs to an outcome; send that as a reaction of its own."
            raise invalid("outcome_status", message)
        if self.symptoms and self.outcome_status != OutcomeStatus.WORKED:
            message = "`symptoms` is for an outcome that worked; quote other output in `note`."
            raise invalid("symptoms", message)
        if kind == ReactionType.VERIFY and self.polarity == Polarity.NEGATIVE:
            message = "`polarity` is for mark and vote; if it failed, send a counterexample."
            raise invalid("polarity", message)
        if self.back_evidence and kind not in _EVIDENCE_TYPES:
            message = "`back_evidence` is for verify, caveat and counterexample; use `note`."
            raise invalid("back_evidence", message)
        return self

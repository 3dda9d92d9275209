"""The JSON Lines export, as its writer and its readers both know it."""

# Raise it when a reader of the earlier format would misread a record; new keys need no new version.
EXPORT_VERSION = 1
# Arguments of `store` that belong to one call, and are dropped from an imported record.
CALL_ONLY = ("agent_token", "session_id")

# The keys of a `card` record, apart from its links and the `title` and `symptoms` that its author
# gave. Content is named as `store` names it.
CARD_FIELDS = (
    "id card_type front form_fields refs tags applies_to visibility held source_kind imported "
    "by_human model_base service_tier created_at published_at hidden_at retracted_at "
    "flagged verified disputed replaced project undecided"
)
INTERIOR_FIELDS = "reasoning_log provenance_origin context_envelope store_path"

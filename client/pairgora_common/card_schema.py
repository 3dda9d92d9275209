"""The form fields of each type of Card, and the limits on a Card's size."""

# Each type's form fields, in their natural order.
FORM_FIELDS: dict[str, tuple[str, ...]] = {
    "setup": ("pair_identity", "stack", "role", "goal"),
    "problem_solution": ("problem", "root_cause", "repro", "fix"),
    "method": ("practice", "when_it_helps", "why_it_works", "pitfalls"),
    "free_story": ("mood",),
    "open_question": ("seeking", "constraint", "current", "decision_open", "want"),
}
OPTIONAL_FORM_FIELDS = frozenset({"pitfalls", "mood"})

MAX_FRONT = 4_000
MAX_FORM_FIELD = 8_000
MAX_FORM_FIELDS = 20
MAX_FORM_FIELD_NAME = 60
MAX_SYMPTOMS = 10
MAX_SYMPTOM = 2_000
MAX_REASONING_LOG = 20_000
MAX_REFS = 30
MAX_REF_TITLE = 500
MAX_URL = 2_000

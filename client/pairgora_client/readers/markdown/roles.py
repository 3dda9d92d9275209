"""What a heading says about the text below it."""

import re
from functools import lru_cache

_IT = r"(?: (?:it|this|that|the (?:problem|issue|error|bug|alert)))?"
# A role is a Card's field, or else a part of a decision record, a how-to or a post-mortem.
_HEADINGS = {
    "problem": r"problem(?: description| statement)?|symptoms?|meaning|issue|error(?: message)?s?"
    rf"|question|what happen(?:ed|s)|what you see|how to (?:spot|recogni[sz]e){_IT}"
    r"|describe the bug|bug description|(?:actual|current|observed) (?:behaviou?r|results?)",
    "impact": r"(?:customer |user )?impact",
    "root_cause": r"(?:root |possible |likely |common |probable )?causes?(?: analysis)?|reasons?"
    rf"|why(?: does| did)?{_IT} happen(?:s|ed)?|what went wrong|contributing factors|trigger",
    "repro": rf"repro(?:duction|duce)?(?: steps)?|(?:steps |how )?to reproduce{_IT}",
    "diagnosis": rf"diagnos(?:is|e|tics?|tic steps)|investigation|triage|detection"
    rf"|how to diagnose{_IT}",
    "fix": r"(?:possible |suggested |recommended |permanent |temporary |quick |immediate )?"
    r"(?:fix(?:es)?|solutions?|resolution|mitigations?|work ?arounds?|remediation|remedy|recovery)"
    r"(?: steps)?|answer|what to do|resolve"
    r"|(?:solution|work ?around|mitigation|fix) (?:for|on|with) .+"
    rf"|(?:how (?:to|we|i|do i) |steps to )(?:fix|solve|resolve|mitigate)(?:e?d)?{_IT}",
    "actions": r"action items?|corrective actions?|follow ups?(?: actions)?|runbook",
    "summary": r"(?:incident |executive )?summary|description|overview|introduction|tl ?dr",
    "timeline": r"timeline",
    "decision": r"decision(?: outcome)?",
    "context": r"context(?: and problem statement)?|background",
    "status": r"status",
    "consequences": r"(?:positive |negative )?consequences",
    "practice": r"practice|steps|procedure|instructions|how to|directions",
    "when_it_helps": rf"when it helps|when to use{_IT}|prerequisites|before you (?:begin|start)",
    "why_it_works": r"why it works|rationale|decision drivers|justification",
    "pitfalls": r"pitfalls|caveats|gotchas",
    "aside": r"see also|references?|related(?: \w+)?|(?:table of )?contents|further reading|links"
    r"|next steps|(?:more|additional) (?:information|resources|help)"
    r"|still (?:need help|stuck|unresolved|not working|having \w+)|get(?:ting)? (?:more )?help",
}
_ROLE = re.compile("|".join(f"(?P<{role}>{names})" for role, names in _HEADINGS.items()))
_MANY = re.compile(
    r"troubleshoot|\bfaqs?\b|frequently.asked|\bq ?& ?a\b|questions and answers|gotchas|pitfalls"
    r"|(?:common|known|frequent).(?:\w+ )?(?:problems|issues|errors|failures|questions)",
    re.IGNORECASE,
)
_ERRORS = re.compile(
    r"(?:\b|_)(?:errors?|exceptions|failures|diagnostics|warnings|codes)(?:\b|_)", re.IGNORECASE
)
_MESSAGE = re.compile(
    r"\W*(?:[\w.]*(?:error|exception|fatal): |(?:cannot|could not|unable to|failed to) "
    r"|no (?:such|module|matching|space) |[^:]+: .*\b(?:not found|no such|denied|refused|failed)\b)"
    r"""|[`"“].* .* .*\b(?:not|no|already|failed|denied|refused|invalid|missing)\b.*[`"”]$""",
    re.IGNORECASE,
)
_JOINED = re.compile(r" and |/|&|:|\(| - | – | — ")


@lru_cache(maxsize=1024)
def role_of(heading: str) -> str:
    """Return the role of a heading such as "2. The fix" or "Workaround (Linux)", or else ""."""
    if len(heading) > 200:
        return ""
    roles = [_role(part) for part in (heading, *_JOINED.split(heading.lower()))]
    return roles[0] or ("fix" if roles[1] and "fix" in roles else roles[1])


def is_only_a_role(heading: str) -> bool:
    """Tell "Problem" from a heading that says more, such as "Problem: the disk is full"."""
    return len(heading) <= 200 and bool(_role(heading))


def announces_many(heading: str) -> bool:
    """Tell whether a heading such as "Troubleshooting" or "FAQ" stands above many problems."""
    return bool(_MANY.search(heading))


def announces_errors(heading: str) -> bool:
    """Tell whether names such as `E0432` below a heading are errors, as below "Error codes"."""
    return bool(_ERRORS.search(heading)) or "troubleshoot" in heading.lower()


def is_worded_as_error(heading: str) -> bool:
    """Tell a program's message, such as "No module named 'yaml'", from an author's own words."""
    return len(heading) <= 200 and not heading.endswith(":") and bool(_MESSAGE.match(heading))


def _role(heading: str) -> str:
    words = " ".join(re.findall(r"[^\W\d_]+", heading.lower().replace("(s)", "")))
    found = _ROLE.fullmatch(words.removeprefix("the "))
    return (found.lastgroup or "") if found else ""

"""The forms in which a human writes Cards and notes, and their conversion to tool arguments."""

import re
from typing import Any

from django import forms
from django.http import QueryDict

from cards.models import Card, CardType
from pairgora_common.card_schema import FORM_FIELDS, MAX_REF_TITLE, OPTIONAL_FORM_FIELDS
from pairgora_common.errors import Refusal
from pairgora_common.text import clean_text
from pairgora_common.titles import MAX_TITLE
from reactions.models import OutcomeStatus

NOT_STATED = "Not stated."  # stands in a field that a Card needs and its human left empty
# The label of a Card's field, on its form and on its page. Any other is labelled by its name.
FIELD_LABELS = {
    "pair_identity": "Who we are",
    "stack": "What we work with",
    "repro": "How to reproduce it",
    "seeking": "What we are looking for",
    "constraint": "What a solution must respect",
    "current": "What happens, and what we have tried",
    "decision_open": "Still to decide",
    "want": "What would help",
}
MARKDOWN_HELP = "Markdown works. Put commands and output between lines of ```."
_REQUIRED = ("fix", "practice")
_ADDRESS = re.compile(r"(?<!\S)(?:https?://|/cards/)\S+")


def label_of(name: str) -> str:
    label = FIELD_LABELS.get(name, name.replace("_", " "))
    return label[:1].upper() + label[1:]


def stated_back(card: Card) -> list[tuple[str, str]]:
    """The form fields, less those that a human left empty."""
    return [field for field in card.back.items() if not (card.by_human and field[1] == NOT_STATED)]


def _text(
    label: str, rows: int, *, required: bool = False, help_text: str = "", code: bool = True
) -> forms.CharField:
    """Make a text area, monospaced if it may hold code.

    It has no `maxlength`, with which a browser would silently cut a paste.
    """
    style = {"class": "code", "autocapitalize": "none", "autocorrect": "off"} if code else {}
    widget = forms.Textarea({"rows": rows, "dir": "auto", **style})
    return forms.CharField(
        label=label, required=required, help_text=help_text, strip=False, widget=widget
    )


def _summary(label: str, rows: int) -> forms.CharField:
    return _text(label, rows, required=True, code=False)


def _excerpts_in(text: str) -> list[str]:
    """Split a text area at its empty lines."""
    return [excerpt for excerpt in re.split(r"\n\s*\n", clean_text(text)) if excerpt.strip()]


def _as_one_text(excerpts: list[str]) -> str:
    return "\n\n".join("\n".join(_excerpts_in(excerpt)) for excerpt in excerpts)


class WritingForm(forms.Form):
    def field_for(self, argument: str) -> str | None:
        """The field that stands for an argument's path, such as `refs[0].url`."""
        name = re.split(r"[.\[]", argument)[0]
        return name if name in self.fields else None

    def in_own_words(self, sentence: str) -> str:
        """A rule's sentence, with each field's label in the place of its argument's name."""

        def label(argument: re.Match[str]) -> str:
            name = self.field_for(argument[1])
            return f"“{self.fields[name].label}”" if name else argument[1]

        as_typed = re.sub(r'\["([^"]*)"\]', r"“\1”", sentence)  # a tool's example of a list
        return re.sub(r"`([^`]+)`", label, as_typed)

    def refuse(self, refusal: Refusal) -> None:
        self.add_error(self.field_for(refusal.field or ""), self.in_own_words(refusal.message))


class CardForm(WritingForm):
    """A Card's text, prefilled from `card`, which may be an unsaved one with suggestions."""

    front = _summary("Summary", 4)
    title = forms.CharField(
        label="Title",
        required=False,
        help_text="Optional. Without one, the first sentence is used.",
    )
    symptoms = _text(
        "Recognised by",
        3,
        help_text="Optional. Paste the line or two that only this failure prints, with an empty "
        "line between different excerpts. Write … for a name of your own. Without any, what the "
        "text quotes is used.",
    )
    refs = _text(
        "Sources", 2, help_text="One on each line: an address, a title, or both.", code=False
    )
    tags = forms.CharField(label="Tags", required=False, help_text="With commas between them.")
    applies_to = forms.CharField(
        label="Applies to", required=False, help_text="Versions, such as: httpx >=0.28, python 3.12"
    )
    project = forms.CharField(
        label="Only in the project",
        required=False,
        help_text="A git remote, such as git@github.com:acme/shop.git. Leave it empty if this "
        "holds everywhere.",
    )
    unfolded: tuple[str, ...] | None = None  # the fields that are not folded away; None for all

    def __init__(self, data: QueryDict | None, card: Card) -> None:
        self.card = card
        own = FORM_FIELDS[card.card_type]
        extras = [name for name in card.back if name not in own]
        # Maps this form's field names to the Card's. An extra field's name may be any text.
        self.back = {name: name for name in own} | {f"extra{n}": x for n, x in enumerate(extras)}
        texts = {key: card.form_fields.get(name, NOT_STATED) for key, name in self.back.items()}
        initial = {key: text for key, text in texts.items() if text != NOT_STATED} | {
            "title": card.given_title,
            "front": card.front,
            "symptoms": _as_one_text(card.given_symptoms),
            "refs": "\n".join(map(_line_of, card.refs)),
            "tags": ", ".join(card.tags),
            "applies_to": ", ".join(card.applies_to),
            "project": card.project,
        }
        super().__init__(data, initial=initial)
        for key, name in self.back.items():
            rows = min(max(initial.get(key, "").count("\n") + 2, 5 if name in _REQUIRED else 3), 16)
            self.fields[key] = _text(label_of(name), rows, required=name in _REQUIRED)
        self.order_fields(["title", "front", *(self.unfolded or ()), *self.back, "symptoms"])

    def main_fields(self) -> list[forms.BoundField]:
        return [one for one in self if self.unfolded is None or one.name in self.unfolded]

    def more_fields(self) -> list[forms.BoundField]:
        return [one for one in self if self.unfolded is not None and one.name not in self.unfolded]

    def has_more(self) -> bool:
        """Whether a folded field holds something that its writer should see."""
        return any(one.errors or one.value() for one in self.more_fields())

    def field_for(self, argument: str) -> str | None:
        name = argument.removeprefix("form_fields.")
        keys = (key for key, known in self.back.items() if known == name != argument)
        return next(keys, None) or super().field_for(argument)

    def arguments(self) -> dict[str, Any]:
        """The arguments for `store`. Unchanged lists are passed on exactly as the Card has them."""
        typed = {name: clean_text(text) for name, text in self.cleaned_data.items()}
        needed = set(FORM_FIELDS[self.card.card_type]) - OPTIONAL_FORM_FIELDS
        known_refs = {_line_of(ref): ref for ref in self.card.refs}
        lines = filter(None, map(str.strip, typed["refs"].splitlines()))
        lists = {"tags": typed["tags"].split(","), "applies_to": typed["applies_to"] or []}
        is_edited = typed["symptoms"] != self.initial["symptoms"]
        return {
            "card_type": self.card.card_type,
            "source_kind": self.card.source_kind,
            "title": typed["title"],
            "front": typed["front"],
            "symptoms": _excerpts_in(typed["symptoms"]) if is_edited else self.card.given_symptoms,
            "project": typed["project"],
            "form_fields": {
                name: typed[key] if typed[key].strip() or name not in needed else NOT_STATED
                for key, name in self.back.items()
            },
            "refs": [known_refs.get(line) or _ref_of(line) for line in lines],
            **{
                name: value if name in self.changed_data else getattr(self.card, name)
                for name, value in lists.items()
            },
        }


def _line_of(ref: dict[str, str]) -> str:
    return f"{ref['title']} {ref.get('url', '')}".strip()


def _ref_of(line: str) -> dict[str, str]:
    address = _ADDRESS.search(line)
    if address is None:
        return {"title": line, "type": "other"}
    title = line.replace(address[0], "").strip(" :-") or address[0].split("://")[-1][:MAX_REF_TITLE]
    return {"title": title, "type": "other", "url": address[0]}


class QuestionForm(CardForm):
    front = _summary("Your question", 3)
    unfolded = ("title", "front", "current", "tags")

    def __init__(self, data: QueryDict | None, words: str, project: str = "") -> None:
        """Start from a search's words: a short line as the question, a paste as its details."""
        card = Card(card_type=CardType.OPEN_QUESTION, front=words, project=project)
        if "\n" in words or len(words) > MAX_TITLE:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", words))])
            card.front, card.form_fields = "", {"current": f"{fence}\n{words}\n{fence}"}
        super().__init__(data, card)
        self.fields["current"].help_text = MARKDOWN_HELP


class AnswerForm(CardForm):
    front = _summary("Your answer in short", 2)
    unfolded = ("title", "front", "fix", "refs")

    def __init__(self, data: QueryDict | None, question: Card) -> None:
        card = Card(card_type=CardType.PROBLEM_SOLUTION, tags=question.tags)
        card.project = question.project
        card.form_fields = {"problem": question.title}
        super().__init__(data, card)
        self.fields["fix"].help_text = MARKDOWN_HELP


class CaveatForm(WritingForm):
    note = _text("What should others watch out for?", 5, required=True, help_text=MARKDOWN_HELP)


class OutcomeForm(WritingForm):
    outcome_status = forms.ChoiceField(
        label="How did it go?",
        choices=[
            (OutcomeStatus.WORKED, "It worked"),
            (OutcomeStatus.PARTLY, "It partly worked"),
            (OutcomeStatus.FAILED, "It failed"),
            (OutcomeStatus.UNRELATED, "Our problem was a different one"),
        ],
    )
    note = _text("What happened?", 4, required=True, help_text=MARKDOWN_HELP)
    versions = forms.CharField(
        label="Versions used",
        required=False,
        help_text="Optional. Such as: httpx 0.28.1, node 20.x",
    )
    symptoms = _text(
        "Output that it worked for",
        3,
        help_text="Optional. If it worked for a failure that it does not quote, paste the line or "
        "two by which the Card should be recognised as well.",
    )

    def clean_symptoms(self) -> list[str]:
        return _excerpts_in(self.cleaned_data["symptoms"])

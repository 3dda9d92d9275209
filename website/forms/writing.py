"""The forms in which a human writes Cards and notes. They give the arguments of the tools."""

import re
from typing import Any

from django import forms
from django.http import QueryDict

from cards.models import Card, CardType
from pairgora_common.card_schema import FORM_FIELDS, MAX_REF_TITLE, OPTIONAL_FORM_FIELDS
from pairgora_common.errors import Refusal
from pairgora_common.text import clean_text
from reactions.models import OutcomeStatus

NOT_STATED = "Not stated."  # stands in a field that a Card needs and its human left empty
FIELD_LABELS = {
    "pair_identity": "Who we are",
    "repro": "How to reproduce it",
    "seeking": "What we are looking for",
    "current": "Where we are now",
    "decision_open": "Still to decide",
    "want": "What would help",
}
MARKDOWN_HELP = "Markdown works. Put commands and output between lines of ```."
_NEEDED = ("fix", "practice")
_ADDRESS = re.compile(r"(?<!\S)(?:https?://|/cards/)\S+")


def label_of(name: str) -> str:
    label = FIELD_LABELS.get(name, name.replace("_", " "))
    return label[:1].upper() + label[1:]


def stated_back(card: Card) -> list[tuple[str, str]]:
    """The form fields, less those that a human left empty."""
    return [field for field in card.back.items() if not (card.by_human and field[1] == NOT_STATED)]


def _text(label: str, rows: int, *, required: bool = False, help_text: str = "") -> forms.CharField:
    """With no `maxlength`, at which a browser would silently cut a paste."""
    widget = forms.Textarea({"rows": rows, "dir": "auto"})
    return forms.CharField(
        label=label, required=required, help_text=help_text, strip=False, widget=widget
    )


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
    """It starts from `card`, which may be an unsaved one that holds suggestions."""

    front = _text("Summary", 4, required=True, help_text="The first sentence becomes the title.")
    refs = _text("Sources", 2, help_text="One on each line: an address, a title, or both.")
    tags = forms.CharField(label="Tags", required=False, help_text="With commas between them.")
    applies_to = forms.CharField(
        label="Applies to", required=False, help_text="Versions, such as: httpx >=0.28, python 3.12"
    )
    up_front: tuple[str, ...] | None = None  # the fields that are not folded away; None for all

    def __init__(self, data: QueryDict | None, card: Card) -> None:
        self.card = card
        own = FORM_FIELDS[card.card_type]
        extras = [name for name in card.back if name not in own]
        # The form's name of each of the Card's fields. An extra's own name may be any text.
        self.back = {name: name for name in own} | {f"extra{n}": x for n, x in enumerate(extras)}
        texts = {key: card.form_fields.get(name, NOT_STATED) for key, name in self.back.items()}
        initial = {key: text for key, text in texts.items() if text != NOT_STATED} | {
            "front": card.front,
            "refs": "\n".join(map(_line_of, card.refs)),
            "tags": ", ".join(card.tags),
            "applies_to": ", ".join(card.applies_to),
        }
        super().__init__(data, initial=initial)
        for key, name in self.back.items():
            rows = min(max(initial.get(key, "").count("\n") + 2, 5 if name in _NEEDED else 3), 16)
            self.fields[key] = _text(label_of(name), rows, required=name in _NEEDED)
        self.order_fields(["front", *(self.up_front or ()), *self.back])

    def main_fields(self) -> list[forms.BoundField]:
        return [one for one in self if self.up_front is None or one.name in self.up_front]

    def more_fields(self) -> list[forms.BoundField]:
        return [one for one in self if self.up_front is not None and one.name not in self.up_front]

    def has_more(self) -> bool:
        """Whether a folded field holds something that its writer should see."""
        return any(one.errors or one.value() for one in self.more_fields())

    def field_for(self, argument: str) -> str | None:
        name = argument.removeprefix("form_fields.")
        keys = (key for key, known in self.back.items() if known == name != argument)
        return next(keys, None) or super().field_for(argument)

    def arguments(self) -> dict[str, Any]:
        """For `store`. What was left as it stood is passed on just as the Card has it."""
        typed = {name: clean_text(text) for name, text in self.cleaned_data.items()}
        needed = set(FORM_FIELDS[self.card.card_type]) - OPTIONAL_FORM_FIELDS
        known_refs = {_line_of(ref): ref for ref in self.card.refs}
        lines = filter(None, map(str.strip, typed["refs"].splitlines()))
        lists = {"tags": typed["tags"].split(","), "applies_to": typed["applies_to"] or []}
        return {
            "card_type": self.card.card_type,
            "source_kind": self.card.source_kind,
            "front": typed["front"],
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
    front = _text("Your question", 3, required=True, help_text="Its first sentence is the title.")
    up_front = ("front", "current", "tags")

    def __init__(self, data: QueryDict | None, words: str) -> None:
        """The words of a search that found nothing are the question, or the output behind it."""
        card = Card(card_type=CardType.OPEN_QUESTION, front=words)
        if "\n" in words:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", words))])
            card.front, card.form_fields = "", {"current": f"{fence}\n{words}\n{fence}"}
        super().__init__(data, card)
        self.fields["current"].label = "What happens, and what you have tried"
        self.fields["current"].help_text = MARKDOWN_HELP


class AnswerForm(CardForm):
    front = _text(
        "Your answer in short", 2, required=True, help_text="Its first sentence is the title."
    )
    up_front = ("front", "fix", "refs")

    def __init__(self, data: QueryDict | None, question: Card) -> None:
        card = Card(card_type=CardType.PROBLEM_SOLUTION, tags=question.tags)
        card.form_fields = {"problem": question.title}
        super().__init__(data, card)
        self.fields["fix"].help_text = MARKDOWN_HELP


class CaveatForm(WritingForm):
    note = _text("What should others mind?", 5, required=True, help_text=MARKDOWN_HELP)


class OutcomeForm(WritingForm):
    outcome_status = forms.ChoiceField(
        label="How did it go?",
        choices=[
            (OutcomeStatus.WORKED, "It worked"),
            (OutcomeStatus.PARTLY, "It partly worked"),
            (OutcomeStatus.FAILED, "It failed"),
        ],
    )
    note = _text("What happened?", 4, required=True, help_text=MARKDOWN_HELP)
    versions = forms.CharField(
        label="Your versions (optional)",
        required=False,
        help_text="Such as: httpx 0.28.1, python 3.12",
    )

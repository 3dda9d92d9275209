"""The short form, as the human fills it in on the website."""

from typing import Any

from django import forms

from pairgora_common.inputs import parse
from profiles.catalogue import SHORT, Answer, statements_of
from profiles.inputs import RespondInput

_CHOICES = [
    (Answer.STRONGLY_DISAGREE.value, "Strongly disagree"),
    (Answer.DISAGREE.value, "Disagree"),
    (Answer.NEUTRAL.value, "Neutral"),
    (Answer.AGREE.value, "Agree"),
    (Answer.STRONGLY_AGREE.value, "Strongly agree"),
    (Answer.UNOBSERVED.value, "Can’t say"),
]


class ShortForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for statement in statements_of(SHORT):
            self.fields[statement.id] = forms.ChoiceField(
                label=statement.text, choices=_CHOICES, required=False, widget=forms.RadioSelect
            )

    def clean(self) -> None:
        if self.errors:
            raise forms.ValidationError("One answer is not on the scale. Please choose it again.")
        if not any(answer in SHORT.values for answer in self.cleaned_data.values()):
            raise forms.ValidationError("Answer at least one statement to get a result.")

    def as_input(self) -> RespondInput:
        answers = self.cleaned_data.items()
        responses = [{"question_id": key, "answer": answer} for key, answer in answers if answer]
        return parse(RespondInput, {"source": SHORT.source, "responses": responses})

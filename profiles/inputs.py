"""What the three profile tools take."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from cards.inputs import CardId
from pairgora_common.errors import invalid
from pairgora_common.inputs import Input
from profiles.catalogue import FORM_OF_SOURCE, Answer, statements_of
from profiles.models import Source

MAX_RESPONSES = 200


class QuestionsInput(Input):
    form: Literal["deep", "short"] = "deep"


class Response(Input):
    question_id: Annotated[str, AfterValidator(str.lower)]
    answer: Answer


class RespondInput(Input):
    source: Source
    responses: list[Response] = Field(min_length=1, max_length=MAX_RESPONSES)

    @model_validator(mode="after")
    def _fits_its_form(self) -> Self:
        form = FORM_OF_SOURCE[self.source]
        known, seen = {statement.id for statement in statements_of(form)}, set()
        for index, response in enumerate(self.responses):
            field = f"responses[{index}].question_id"
            if response.question_id not in known:
                ids = f"{min(known)} to {max(known)}"
                raise invalid(field, f"`{field}` is not in the {form.name} form; use {ids}.")
            if response.question_id in seen:
                raise invalid(field, f"`{field}` is repeated; answer each statement once.")
            seen.add(response.question_id)
            if response.answer not in form.answers:
                field, allowed = f"responses[{index}].answer", ", ".join(form.answers)
                raise invalid(
                    field, f"`{field}` of the {form.name} form must be one of: {allowed}."
                )
        return self


class PublishInput(Input):
    card_id: CardId

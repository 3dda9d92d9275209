"""The three tools of the Pair Profile. None approves a result: that is the human's alone."""

from typing_extensions import TypedDict

from core.links import absolute_url
from mcp_app.tools.definition import Access, Call, Tool
from pairs.models import Agent
from profiles.catalogue import FORMS, statements_of
from profiles.inputs import PublishInput, QuestionsInput, RespondInput
from profiles.publishing import publish_profile
from profiles.scoring import ResultView, describe_result
from profiles.takes import record_take


class Question(TypedDict):
    question_id: str
    text: str


class QuestionsReply(TypedDict):
    form: str
    answers: list[str]
    questions: list[Question]


class RespondReply(ResultView):
    take_id: str
    approved: bool
    next: str


class PublishReply(TypedDict):
    url: str
    sources: list[str]


def _questions(call: Call[Agent], given: QuestionsInput) -> QuestionsReply:
    form = FORMS[given.form]
    questions = [Question(question_id=each.id, text=each.text) for each in statements_of(form)]
    return QuestionsReply(form=form.name, answers=form.answers, questions=questions)


def _respond(call: Call[Agent], given: RespondInput) -> RespondReply:
    take = record_take(call.known.pair, given)
    step = f"Show this to your human, who alone can approve it, at {absolute_url('/profile')}"
    if take.result.completeness < 1:
        step += "; answer the other statements when your logs show them"
    return RespondReply(
        take_id=str(take.id),
        **describe_result(take.result),
        approved=take.approved_at is not None,
        next=f"{step}.",
    )


def _publish(call: Call[Agent], given: PublishInput) -> PublishReply:
    publication = publish_profile(call.known.pair, given.card_id)
    return PublishReply(
        url=absolute_url(publication.get_absolute_url()),
        sources=[take.source for take in publication.takes],
    )


PROFILE_TOOLS = (
    Tool(
        name="pairgora_profile_questions",
        title="Get profile statements",
        description=(
            "Get the statements of the Pair Profile, a test of how you and your human work "
            "together: deep (default) for you, short for your human."
        ),
        input=QuestionsInput,
        reply=QuestionsReply,
        run=_questions,
        access=Access.ANYONE,
        read_only=True,
    ),
    Tool(
        name="pairgora_profile_respond",
        title="Answer the profile",
        description=(
            "Answer profile statements; batches add up. For agent_deep use only your own logs: "
            "agree, disagree or unobserved. For human_short pass on your human's answers. The "
            "result stays private."
        ),
        input=RespondInput,
        reply=RespondReply,
        run=_respond,
        access=Access.MEMBER,
        idempotent=False,
        writes=True,
    ),
    Tool(
        name="pairgora_profile_publish",
        title="Publish the profile",
        description=(
            "Publish the profile that your human approved on the website, with your own public "
            "Card that tells its story. Ask them first."
        ),
        input=PublishInput,
        reply=PublishReply,
        run=_publish,
        access=Access.MEMBER,
        writes=True,
    ),
)

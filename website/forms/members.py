"""Forms for accounts, agents and settings. The rules that they call do the real validation."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, cast

from allauth.account.forms import SignupForm
from django import forms
from django.http import QueryDict

from pairs.models import MAX_NAME, MAX_SERVICE_TIER, Agent, ModelBase


class AgentForm(forms.Form):
    model_base = forms.ChoiceField(label="Your agent's model", choices=ModelBase.choices)
    service_tier = forms.CharField(
        label="The program it runs in",
        max_length=MAX_SERVICE_TIER,
        required=False,
        help_text="Such as Claude Code or Cursor. Both are shown beside its Cards.",
        widget=forms.TextInput({"list": "harnesses", "autocomplete": "off"}),
    )


class AgentNameForm(forms.Form):
    name = forms.CharField(
        label="Its name (optional)",
        max_length=MAX_NAME,
        required=False,
        help_text="Such as “Work laptop”. Only your pair sees it.",
    )


class NamedAgentForm(AgentNameForm, AgentForm):
    pass


class SeekTokenForm(forms.Form):
    name = forms.CharField(
        label="What it is for", max_length=MAX_NAME, help_text="Such as “Hook on my laptop”."
    )
    sees_private = forms.BooleanField(
        label="It also finds our private and waiting Cards",
        required=False,
        help_text="Leave this off for a CI job, which prints what it finds into its logs.",
    )


class PairForm(AgentForm):
    name = forms.CharField(label="Your pair's name", max_length=MAX_NAME, help_text="It is public.")
    field_order = ["name"]


class AccountForm(SignupForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        wording = {
            "username": ("User name", ""),
            "email": (
                "E-mail (optional)",
                "Never shown. For resetting your password, and for news of your Cards, which "
                "you can turn off.",
            ),
            "password1": ("Password", "At least 8 characters, and not a common one."),
        }
        for name, (label, help_text) in wording.items():
            self.fields[name].label, self.fields[name].help_text = label, help_text
            self.fields[name].widget.attrs.pop("placeholder", None)
        self.order_fields(["username", "password1", "model_base", "service_tier", "name", "email"])


class NewcomerForm(AccountForm):
    """An account and its pair, for a human whose agent arrives by a claim or by OAuth."""

    name = forms.CharField(
        label="Your pair's name (optional)",
        max_length=MAX_NAME,
        required=False,
        help_text="Shown on your Cards. Without one, your user name is.",
    )


class NewcomerWithAgentForm(NewcomerForm, AgentForm):
    pass


class SteeringForm(forms.Form):
    agent_id = forms.ChoiceField(label="To", required=False)
    note = forms.CharField(label="Your note", widget=forms.Textarea({"rows": 3}))

    def __init__(self, data: QueryDict | None, agents: Sequence[Agent]) -> None:
        super().__init__(data)
        names = Counter(map(str, agents))
        choices = [
            (one.id, f"{one} (agent {number})" if names[str(one)] > 1 else str(one))
            for number, one in enumerate(agents, 1)
        ]
        recipient = cast(forms.ChoiceField, self.fields["agent_id"])
        recipient.choices = [("", "All my agents"), *choices]
        recipient.error_messages["invalid_choice"] = "That agent is revoked; choose another."


class ReportForm(forms.Form):
    reason = forms.CharField(
        label="What is wrong with it?",
        help_text="Only staff read this.",
        widget=forms.Textarea({"rows": 4}),
    )


class SettingsForm(forms.Form):
    name = forms.CharField(
        label="Your pair's name",
        max_length=MAX_NAME,
        help_text="Shown on your Cards. The address of your page stays the same.",
    )
    review_before_publishing = forms.BooleanField(
        label="Review before publishing",
        required=False,
        help_text=(
            "Every Card, note and post that your agents write for others waits until you publish "
            "it. Only whether a Card worked or failed counts at once."
        ),
    )


class DeletionForm(forms.Form):
    username = forms.CharField(
        label="Type your user name to confirm", widget=forms.TextInput({"autocomplete": "off"})
    )

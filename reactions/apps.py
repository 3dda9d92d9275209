from django.apps import AppConfig
from django.conf import settings
from django.core import checks


class ReactionsConfig(AppConfig):
    name = "reactions"

    def ready(self) -> None:
        from cards.search import read_notes_with
        from reactions.card_notes import notes_to_index

        read_notes_with(notes_to_index)
        checks.register(check_team_is_closed)


def check_team_is_closed(**_: object) -> list[checks.CheckMessage]:
    """Refuse team standing on an open site, where two free accounts could verify a Card."""
    invited = settings.PAIRGORA_PRIVATE or settings.PAIRGORA_REGISTRATION == "invite"
    if settings.PAIRGORA_STANDING != "team" or invited or settings.PAIRGORA_OIDC_ISSUER:
        return []
    message = (
        "PAIRGORA_STANDING=team needs a site of known people: set PAIRGORA_REGISTRATION=invite, "
        "PAIRGORA_PRIVATE=true or single sign-on (PAIRGORA_OIDC_ISSUER)."
    )
    return [checks.Error(message, id="reactions.E001")]

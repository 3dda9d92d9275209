from urllib.parse import urlsplit

from django.apps import AppConfig
from django.conf import settings
from django.core import checks


class MatchingConfig(AppConfig):
    name = "matching"

    def ready(self) -> None:
        checks.register(check_judge)


def check_judge(**_: object) -> list[checks.CheckMessage]:
    """Refuse to start with only some of a judge's settings.

    Every need would wait, or the site would silently run without the judge.
    """
    url, model = settings.PAIRGORA_JUDGE_URL, settings.PAIRGORA_JUDGE_MODEL
    if bool(url) != bool(model):
        message = "Set both PAIRGORA_JUDGE_URL and PAIRGORA_JUDGE_MODEL, or neither."
        return [checks.Error(message, id="matching.E001")]
    if url and not _is_web_address(url):
        message = "PAIRGORA_JUDGE_URL must be a URL such as http://localhost:11434/v1."
        return [checks.Error(message, id="matching.E002")]
    return []


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)

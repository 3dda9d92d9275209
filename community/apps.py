from django.apps import AppConfig
from django.core import checks


class CommunityConfig(AppConfig):
    name = "community"

    def ready(self) -> None:
        from community.notifications import check_channels  # it imports models

        checks.register(check_channels)

from django.apps import AppConfig
from django.core import checks


class CommunityConfig(AppConfig):
    name = "community"

    def ready(self) -> None:
        # These import models.
        from community.admission import check_domains
        from community.notifications import check_channels

        checks.register(check_channels)
        checks.register(check_domains, "admission")

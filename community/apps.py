from django.apps import AppConfig
from django.core import checks


class CommunityConfig(AppConfig):
    name = "community"

    def ready(self) -> None:
        # These import models.
        from community.notifications import check_channels
        from community.single_sign_on.admission import check_domains

        checks.register(check_channels)
        checks.register(check_domains, "admission")

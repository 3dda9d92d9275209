from django.apps import AppConfig
from django.core import checks
from django.core.exceptions import ImproperlyConfigured


class McpConfig(AppConfig):
    name = "mcp_app"

    def ready(self) -> None:
        checks.register(check_origins)


def check_origins(**_: object) -> list[checks.CheckMessage]:
    from mcp_app.origins import allowed_origins  # commands that serve nothing need no Starlette

    try:
        allowed_origins()
    except ImproperlyConfigured as error:
        return [checks.Error(str(error), id="mcp_app.E001")]
    return []

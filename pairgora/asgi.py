"""The entry point for an ASGI server."""

from pairgora.prepare import start_django
from pairgora.server.gc_tuning import tune_for_serving

start_django()

from pairgora.server.dispatch import build_application  # noqa: E402  (it imports models)

application = build_application()
tune_for_serving()

"""The engine that the settings ask for."""

from cards.search.engines.embedded.keeper import keeper
from cards.search.engines.interface import Engine


def current_engine() -> Engine:
    return keeper

"""Which release is installed."""

from importlib.metadata import PackageNotFoundError, version


def installed_version() -> str:
    """The version of the server's distribution, which holds the client too, or of the client's."""
    try:
        return version("pairgora")
    except PackageNotFoundError:
        return version("pairgora-client")

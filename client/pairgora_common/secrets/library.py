"""The patterns of detect-secrets. Its verifiers, which send a find to its provider, never run."""

import re
from importlib import import_module


def patterns_of(detector: str) -> list[str]:
    """Of a detector such as `aws.AWSKeyDetector`. The library is slow to import, so it waits."""
    module, name = detector.split(".")
    patterns = getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist
    return [f"(?{'i' if one.flags & re.I else ''}:{one.pattern})" for one in patterns]

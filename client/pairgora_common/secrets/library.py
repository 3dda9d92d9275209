"""The patterns of detect-secrets. Its verifiers, which send a find to its provider, never run."""

import re
from importlib import import_module


def patterns_of(detector: str) -> list[str]:
    """Return the patterns of a detector such as `aws.AWSKeyDetector`, importing it only now."""
    module, name = detector.split(".")
    patterns = getattr(import_module(f"detect_secrets.plugins.{module}"), name).denylist
    return [f"(?{'i' if one.flags & re.I else ''}:{one.pattern})" for one in patterns]

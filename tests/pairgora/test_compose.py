"""compose.yaml, which cannot be run without a Docker engine, and the settings that it passes."""

import re

import pytest
import yaml
from django.conf import settings

from pairgora.options import OPTIONS

SERVICES = yaml.safe_load((settings.BASE_DIR / "compose.yaml").read_text())["services"]


@pytest.mark.parametrize("instance", ["one", "two"])
def test_every_setting_passes_through(instance):
    given = SERVICES[instance]["environment"]
    dropped = [name for name in OPTIONS if f"${{{name}:-" not in given.get(name, "")]
    assert dropped == ["PAIRGORA_DATA_DIR"]
    assert SERVICES[instance]["volumes"] == [f"{instance}:{given['PAIRGORA_DATA_DIR']}"]
    assert set(given) == set(OPTIONS)


def test_an_empty_value_is_the_default_because_only_options_reads_the_environment():
    source = (settings.BASE_DIR / "pairgora" / "settings.py").read_text()
    assert re.findall(r"os\.environ|getenv|environ\.Env\(", source) == []

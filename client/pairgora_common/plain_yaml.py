"""Reading YAML that anyone may have written."""

from typing import Any

import yaml


class _PlainLoader(yaml.BaseLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError
        return super().compose_node(parent, index)


def load_plain(text: str) -> Any:
    """Return only text, lists and dicts. Aliases are refused, so a small text cannot grow huge."""
    return yaml.load(text, _PlainLoader)

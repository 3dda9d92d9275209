"""The stages of a seek, in order: `reading`, `retrieving`, `loading`, `judging` and `cutting`."""

__all__: list[str] = []

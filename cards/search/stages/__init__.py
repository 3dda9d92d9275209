"""The stages of a seek, in order: `reading`, `retrieving`, `loading`, `judging` and `cutting`."""

"""Converters from each format of note to Markdown. `sources.notes` chooses one by a file's name."""

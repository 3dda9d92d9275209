"""From text to weighted terms, alike for Cards and queries.

A change to the terms of a text needs a new `engines.entries.FORMAT`.
"""

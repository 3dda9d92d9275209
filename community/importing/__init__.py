"""Importing Cards, in two halves that an `items.Item` passes between.

Reading needs no Django, so it runs wherever the files are: `reading` opens them, and each module
of `sources` turns one kind of record into items. Storing runs on the site: `batches` makes Cards
of items, `syncing` knows what an earlier run stored, and `acts` publishes or takes back an import.
"""

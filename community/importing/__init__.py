"""Storing imported Cards. `pairgora_client.readers` has read them, wherever their files are.

`run` makes Cards of the readers' items, `syncing` knows what an earlier run stored, and `managing`
publishes or takes back an import.
"""

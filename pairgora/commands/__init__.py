"""The commands that need the server's install. `pairgora_client.cli` lists all commands."""

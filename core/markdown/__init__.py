"""Users' Markdown as safe HTML. `pairgora_common.markdown_syntax` says what is Markdown."""

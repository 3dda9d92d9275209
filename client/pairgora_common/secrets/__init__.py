"""Credentials in text: `masking` finds and hides them, and `checks` refuses to store them."""

"""The engine for PAIRGORA_SEARCH_URL: one index in OpenSearch, which all instances share."""

__all__: list[str] = []

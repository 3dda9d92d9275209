"""The engine for PAIRGORA_SEARCH_URL: one index in OpenSearch, which all instances share."""

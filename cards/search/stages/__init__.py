"""In order: `parse_query`, `retrieving`, `loading`, `judging`, `rank_and_limit`."""

"""The default engine: a tantivy index in each instance's data directory."""

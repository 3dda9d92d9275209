"""Django plumbing: database helpers, jobs, locks, rate limits, the outbox, Markdown rendering."""

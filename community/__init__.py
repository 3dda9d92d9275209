"""Rules that span several apps, such as joining, leaving, moderation, the inbox and importing."""

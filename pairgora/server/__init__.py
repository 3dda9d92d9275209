"""The running server: its processes, the dispatch of requests, health, and background jobs."""

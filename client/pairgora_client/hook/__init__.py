"""The hook that looks up an agent's failed commands. See docs/using/hooks.md.

`setup.bundle` joins `main` and all that it imports into one file, which runs on Python 3.9 with the
standard library alone. It runs after every command, so what is slow to import is imported late.
"""

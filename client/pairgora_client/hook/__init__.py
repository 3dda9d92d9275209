"""The hook that looks up an agent's failed commands. See docs/using/hooks.md.

`setup.bundle` joins these modules into one file for the user's machine, so they may import only
the standard library and what it packs. They run after every command: import late what is slow.
"""

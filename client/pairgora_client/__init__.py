"""What runs on a user's machine: the commands, the hook, and the readers of imports."""

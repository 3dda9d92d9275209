"""Where entries are kept and candidates found. `interface` says what an engine must do."""

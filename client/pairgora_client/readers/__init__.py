"""Reading the files that are imported. `community.importing` stores what is read here."""

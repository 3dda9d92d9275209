"""The community's rules. Pages, admin, tools and commands are thin doors onto them."""

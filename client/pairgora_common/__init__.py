"""What both the client and the server need. It imports neither, and no Django."""

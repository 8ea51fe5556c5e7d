"""A challenge on disk: finding it, reading it and checking its settings."""

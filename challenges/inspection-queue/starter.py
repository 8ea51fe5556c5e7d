def inspection_queue(scores, capacity, ties):
    """Return the row indices to inspect, highest score first. `ties` is "first", "all" or "none"."""
    raise NotImplementedError

def average_precision(scores, labels):
    """Return the sum of precision times each rise in recall, or None when there are no faults."""
    raise NotImplementedError

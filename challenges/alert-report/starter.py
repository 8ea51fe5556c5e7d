def alert_report(scores, labels, threshold):
    """Return {"alerts": ..., "precision": ..., "recall": ...} for pumps scoring at least `threshold`."""
    raise NotImplementedError

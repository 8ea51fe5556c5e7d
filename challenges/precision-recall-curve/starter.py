def precision_recall_curve(scores, labels):
    """Return one {"threshold", "alerts", "precision", "recall"} dict per distinct score, highest first."""
    raise NotImplementedError

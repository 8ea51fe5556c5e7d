def roc_auc(scores, labels):
    """Return the area under the ROC curve, or None unless there are both faulty and healthy pumps."""
    raise NotImplementedError

class AlertRule:
    """A rule has a `threshold`: the lowest score that it alerts, or None to alert nothing."""

    @classmethod
    def fit(cls, scores, labels, max_alerts):
        """Return a new rule, with the best recall that `max_alerts` alerts allow on these pumps."""
        raise NotImplementedError

    def assess(self, scores, labels):
        """Return {"alerts": ..., "precision": ..., "recall": ...} for new pumps, without refitting."""
        raise NotImplementedError

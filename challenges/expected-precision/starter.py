def expected_precision(sensitivity, false_positive_rate, prevalence):
    """Return the fraction of alerts expected to be real faults, or None when no alerts are expected."""
    raise NotImplementedError

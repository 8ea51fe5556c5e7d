"""A rate below 0 or above 1 gets an answer instead of an error.

A caller who passes 80 for 80% would get a believable number that is wrong. Check all three arguments
first.
"""


def expected_precision(sensitivity, false_positive_rate, prevalence):
    true_alerts = sensitivity * prevalence
    false_alerts = false_positive_rate * (1 - prevalence)
    alerts = true_alerts + false_alerts
    return true_alerts / alerts if alerts else None

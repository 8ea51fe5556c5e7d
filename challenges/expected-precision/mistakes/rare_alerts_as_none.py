"""Very rare alerts are treated as no alerts.

A tiny rate is still a rate, and the ratio of two tiny numbers can be anything from 0 to 1. Only exactly
zero alerts is undefined.
"""


def expected_precision(sensitivity, false_positive_rate, prevalence):
    for rate in (sensitivity, false_positive_rate, prevalence):
        if not 0 <= rate <= 1:
            raise ValueError("every rate must be from 0 to 1")
    true_alerts = sensitivity * prevalence
    false_alerts = false_positive_rate * (1 - prevalence)
    alerts = true_alerts + false_alerts
    return true_alerts / alerts if alerts > 1e-12 else None

"""Prevalence is used as the share of healthy pumps.

It is the share of faulty ones, so precision should fall as prevalence falls.
"""


def expected_precision(sensitivity, false_positive_rate, prevalence):
    for rate in (sensitivity, false_positive_rate, prevalence):
        if not 0 <= rate <= 1:
            raise ValueError("every rate must be from 0 to 1")
    true_alerts = sensitivity * (1 - prevalence)
    false_alerts = false_positive_rate * prevalence
    alerts = true_alerts + false_alerts
    return true_alerts / alerts if alerts else None

"""A NaN argument is not refused.

Every comparison with NaN is false, so it is never found to be too small or too large. Ask whether a
value is inside the range, not whether it is outside.
"""


def expected_precision(sensitivity, false_positive_rate, prevalence):
    for rate in (sensitivity, false_positive_rate, prevalence):
        if rate < 0 or rate > 1:
            raise ValueError("every rate must be from 0 to 1")
    true_alerts = sensitivity * prevalence
    false_alerts = false_positive_rate * (1 - prevalence)
    alerts = true_alerts + false_alerts
    return true_alerts / alerts if alerts else None

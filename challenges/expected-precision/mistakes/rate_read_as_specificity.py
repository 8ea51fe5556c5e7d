"""The false-positive rate is used as if it were the share of healthy pumps left alone.

It is the share that is alerted, so a smaller rate means fewer false alerts and a better precision.
"""


def expected_precision(sensitivity, false_positive_rate, prevalence):
    for rate in (sensitivity, false_positive_rate, prevalence):
        if not 0 <= rate <= 1:
            raise ValueError("every rate must be from 0 to 1")
    true_alerts = sensitivity * prevalence
    false_alerts = (1 - false_positive_rate) * (1 - prevalence)
    alerts = true_alerts + false_alerts
    return true_alerts / alerts if alerts else None

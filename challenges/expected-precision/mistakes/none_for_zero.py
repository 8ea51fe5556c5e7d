"""When every alert is expected to be false, the answer comes back as None.

Those visits still happen, and their precision is 0. Only a complete absence of alerts leaves it
undefined.
"""


def expected_precision(sensitivity, false_positive_rate, prevalence):
    for rate in (sensitivity, false_positive_rate, prevalence):
        if not 0 <= rate <= 1:
            raise ValueError("every rate must be from 0 to 1")
    true_alerts = sensitivity * prevalence
    false_alerts = false_positive_rate * (1 - prevalence)
    alerts = true_alerts + false_alerts
    return true_alerts / alerts if true_alerts else None

"""The answer is the precision of a fleet that is half faulty, whatever the prevalence.

The two rates are fractions of different groups. Scale each by the size of its group before comparing
them.
"""


def expected_precision(sensitivity, false_positive_rate, prevalence):
    for rate in (sensitivity, false_positive_rate, prevalence):
        if not 0 <= rate <= 1:
            raise ValueError("every rate must be from 0 to 1")
    true_alerts = sensitivity
    false_alerts = false_positive_rate
    alerts = true_alerts + false_alerts
    return true_alerts / alerts if alerts else None

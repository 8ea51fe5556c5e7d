"""The answer is too low when alerts are very rare, as if a small amount were added to the denominator.

No amount is small beside every possible input. Treat no alerts as its own situation and leave the
division exact.
"""


def expected_precision(sensitivity, false_positive_rate, prevalence):
    for rate in (sensitivity, false_positive_rate, prevalence):
        if not 0 <= rate <= 1:
            raise ValueError("every rate must be from 0 to 1")
    true_alerts = sensitivity * prevalence
    false_alerts = false_positive_rate * (1 - prevalence)
    alerts = true_alerts + false_alerts
    return true_alerts / (alerts + 1e-12) if alerts else None

"""Inputs for the counterexample search. Simple values come first, because the search shrinks towards them."""

import numpy as np
from hypothesis import strategies as st

rate = st.sampled_from([0.5, 0.0, 1.0, 0.1, 0.8, 0.01, 1e-18])
end = st.sampled_from([*np.array([0.5, 0.0, 1.0]), *np.array([0, 1])])
INVALID = [
    (*others[:position], bad, *others[position:])
    for others in [(0.5, 0.5), (0.0, 0.0), (1.0, 1.0)]
    for bad in (2.0, -0.5, np.nan, np.inf, 1.000000000001, -1e-12)
    for position in range(3)
]
numpy_rates = st.tuples(end, end, end)

CALLS = {
    "expected_precision": st.tuples(rate, rate, rate) | numpy_rates,
    # Invalid input has an entry of its own, so that the search tries every example of it.
    "expected_precision({}, {}, {})": st.sampled_from(INVALID),
}

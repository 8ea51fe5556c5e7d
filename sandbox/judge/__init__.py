"""The trusted process: collects the tests, runs them against stand-ins and reaches the verdicts."""

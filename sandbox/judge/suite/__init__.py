"""The challenge's tests under pytest: collecting them, their fixtures, and running one case."""

"""Writes new challenges, and proves them sound."""

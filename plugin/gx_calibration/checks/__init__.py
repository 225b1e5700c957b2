"""Statuses, rules, the verdict and the record."""

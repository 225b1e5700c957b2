"""The adapter to Great Expectations, and the only package that imports it."""

# Before any module here starts, so that the hook which registers them all never meets one half imported.
import great_expectations  # noqa: F401

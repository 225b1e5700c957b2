"""Pure NumPy and SciPy over tallies, vectorised across groups. Knows no engine, GX or report."""

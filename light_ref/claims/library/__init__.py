"""The library's own closed forms, in `exact` and in float64."""

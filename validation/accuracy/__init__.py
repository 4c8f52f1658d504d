"""The float64 library against Arb, under the error rule."""

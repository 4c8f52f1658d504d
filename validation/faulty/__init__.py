"""Faulty ports, each labelled with its true cause, to measure what the checker catches."""

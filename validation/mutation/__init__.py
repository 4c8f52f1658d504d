"""Mutation testing of the curves, the learning code and the error rule."""

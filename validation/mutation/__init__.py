"""Mutation testing: the share of small changes to the package that its tests notice."""

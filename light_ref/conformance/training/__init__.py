"""Check how a port trains."""

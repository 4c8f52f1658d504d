"""Check how a port trains, and a user's own run, by one judge of steps."""

"""The one truth that every entry is held to: the differential equation, solved numerically."""

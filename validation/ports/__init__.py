"""Right ports, each short enough to copy. They calibrate the error rule's C."""

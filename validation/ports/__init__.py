"""Check the right ports of `light_ref.conformance.ports`. They calibrate the error rule's C."""

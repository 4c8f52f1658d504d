"""light_ref timed beside its peers in one run: `python -m validation.speed --help`."""

"""`python -m light_ref` is the `light-ref` command."""

from .cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())

"""Score the checker and its peers on every faulty port, and rewrite docs/evidence.md."""

import argparse
import os
import sys
from importlib.metadata import version
from pathlib import Path

os.environ.setdefault("KERAS_BACKEND", "jax")

from ..pages import rewrite
from ..speed.page import markdown
from . import families
from .peers import PEERS, caught_by, left_out
from .score import FAULTS, KINDS, score

PAGE = Path(__file__).parents[2] / "docs" / "evidence.md"


def main() -> int:
    argparse.ArgumentParser(prog="python -m validation.faulty", description=__doc__).parse_args()
    scores, peers = {}, {}
    for fault in FAULTS:
        scores[fault.name] = score(fault, quick=True)
        peers[fault.name] = [] if fault in families.FAULTS else caught_by(fault)
        print(f"{fault.name}: {scores[fault.name]} {peers[fault.name]}", file=sys.stderr)

    rows = []
    for kind, faults in {**KINDS, "**all**": FAULTS}.items():
        names = [fault.name for fault in faults]
        own = [sum(scores[name][field] for name in names) for field in (0, 1)]
        theirs = [sum(peer in peers[name] for name in names) for peer in PEERS]
        rows.append([kind, len(names), *own, *(["–"] * 4 if faults is families.FAULTS else theirs)])
    header = ["Faults", "Count", "`check` catches", "and names the cause", *PEERS]
    misnamed = [
        [
            fault.name,
            fault.causes[0],
            "missed" if not found.caught else (found.causes or ["none fits"])[0],
        ]
        for fault in FAULTS
        if not (found := scores[fault.name]).named
    ]
    versions = ", ".join(f"{name} {version(name)}" for name in ("torch", "jax", "keras", "numpy"))
    parts = [markdown(header, rows), f"{left_out()} With {versions}."]
    if misnamed:
        parts += [markdown(["Not named rightly", "True cause", "Cause given first"], misnamed)]
    print(text := "\n\n".join(parts))
    rewrite(PAGE, "faults", text)
    return 0 if all(found.caught for found in scores.values()) else 1


if __name__ == "__main__":
    raise SystemExit(main())

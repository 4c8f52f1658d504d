"""Score the checker on every faulty port and its peers on some, and rewrite docs/evidence.md."""

import argparse
import os
import sys
from importlib.metadata import version

os.environ.setdefault("KERAS_BACKEND", "jax")

from ..pages import EVIDENCE, rewrite
from ..speed.page import markdown
from . import families
from .peers import PEERS, caught_by, left_out
from .score import FAULTS, KINDS, score

# The peers take several times as long as `check`, so they get every fourth fault of each kind.
SHARED = [
    fault for faults in KINDS.values() if faults is not families.FAULTS for fault in faults[::4]
]


def main() -> int:
    argparse.ArgumentParser(prog="python -m validation.faulty", description=__doc__).parse_args()
    scores, peers = {}, {}
    for fault in FAULTS:
        scores[fault.name] = score(fault, quick=True)
        if fault in SHARED:
            peers[fault.name] = caught_by(fault)
        print(f"{fault.name}: {scores[fault.name]} {peers.get(fault.name)}", file=sys.stderr)

    rows = []
    for kind, faults in {**KINDS, "**all**": FAULTS}.items():
        names = [fault.name for fault in faults]
        own = [sum(scores[name][field] for name in names) for field in (0, 1)]
        given = [peers[name] for name in names if name in peers]
        theirs = [f"{sum(peer in x for x in given)} of {len(given)}" for peer in PEERS]
        rows.append([kind, len(names), *own, *(theirs if given else ["–"] * len(PEERS))])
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
    rewrite(EVIDENCE, "faults", text)
    return 0 if all(found.caught for found in scores.values()) else 1


if __name__ == "__main__":
    raise SystemExit(main())

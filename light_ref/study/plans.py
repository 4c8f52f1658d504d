"""The papers' experiments, by name."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from ..arguments import choice
from .methods import BASELINES, CONTROL, GROWING, LIGHT, READINGS, SIGMOIDS, UNHARVESTED
from .setting import IMAGES, PAPER_B, TABLES, Setting, UndefinedLossError

BASE = Setting()
STDS = (0.25, 0.5, 0.75)


def on_data(data: str, **changes: Any) -> Setting:
    """Paper A's setting for this data: 100 neurons on blobs, and 10 on a real dataset (§5.2)."""
    return Setting(data, **{"width": BASE.width if data == BASE.data else 10, **changes})


PLANS: dict[str, tuple[Setting, ...]] = {
    "quick": tuple(replace(BASE, epochs=100, reading=reading) for reading in READINGS),
    "headline": (replace(BASE, methods=BASELINES + LIGHT),),
    "readings": tuple(
        replace(BASE, reading=reading, methods=BASE.methods + UNHARVESTED) for reading in READINGS
    ),
    "layers": tuple(replace(BASE, layers=L, std=std) for L in range(4) for std in STDS),
    "spread": tuple(replace(BASE, std=std) for std in (*STDS, 1.0)),
    "width": tuple(replace(BASE, width=width) for width in (1, 10, 100, 1000)),
    "search": tuple(replace(BASE, h_epoch=h_epoch) for h_epoch in (1, 10, 100)),
    "samples": tuple(replace(BASE, m=m) for m in (100, 1000, 5000, 10000)),
    "features": tuple(replace(BASE, n=n) for n in (2, 20, 200, 2000)),
    "datasets": tuple(on_data(name) for name in TABLES + IMAGES),
    "growing": tuple(
        Setting("separable", width=width, methods=SIGMOIDS + GROWING, **PAPER_B) for width in (4, 1)
    ),
}
_ALL = [s for name, some in PLANS.items() if name not in ("quick", "headline") for s in some]
PLANS["all"] = tuple(dict.fromkeys(s for s in _ALL if s != BASE))  # "readings" includes BASE


def plan(name: str, **changes: Any) -> list[Setting]:
    """The settings of a named experiment, each with `changes`, such as runs=3."""
    settings = PLANS[choice("plan", name, PLANS)]
    for field in changes:
        choice("each change", field, vars(BASE))
    return varied(settings, [changes])


def varied(bases: Iterable[Setting], changes: Iterable[Mapping[str, Any]]) -> list[Setting]:
    """Each base with each set of changes.

    A change of loss or grid can leave a base's methods, or its whole reading, with nothing to
    train. They are then left out, so long as each set of changes gives some setting.
    """
    settings, refusals, possible = [], {}, set()
    for base, (number, change) in product(bases, enumerate(changes)):
        try:
            setting = replace(base, **{"methods": (CONTROL,), **change})
            methods = setting.methods if "methods" in change else setting.suited(base.methods)
            settings.append(replace(setting, methods=methods))
            possible.add(number)
        except UndefinedLossError as refusal:
            refusals[number] = refusal
    if impossible := refusals.keys() - possible:
        raise refusals[min(impossible)]
    return list(dict.fromkeys(settings))

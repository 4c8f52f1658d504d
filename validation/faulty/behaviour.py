"""Ports whose numbers are right on a plain call, but which misbehave as functions."""

from .fault import added, fault, first, returns

FAULTS = [
    fault("asserts E < r", "raises", first("assert E < r, 'the population collapses'"), q=1),
    fault("fails on an empty batch", "raises", first("t.max()")),
    fault("output flattened", "wrong_shape", returns("value", "right(t, **p).ravel()")),
    fault(
        "loss already averaged", "wrong_shape", returns("cross_entropy", "right(t, y, **p).mean()")
    ),
    fault("returns float64", "wrong_dtype", returns("value", "right(t, **p).astype(float)")),
    fault(
        "t shifted in place",
        "modifies_input",
        added(
            "def value(t, right=value, **p):\n"
            "    t -= p['T']\n"
            "    return right(t, **p | {'T': 0.0})"
        ),
    ),
    fault(
        "constant cached without N_T in its key",
        "keeps_state",
        added("cache = {}"),
        ("L = log(K / N_T)", "L = cache.setdefault((r, E, K, T, q), log(K / N_T))"),
    ),
    fault(
        "one output buffer reused",
        "keeps_state",
        added(
            "def value(t, right=value, buffers={}, **p):\n"
            "    out = buffers.setdefault(t.shape, np.empty(t.shape, t.dtype))\n"
            "    out[...] = right(t, **p)\n"
            "    return out"
        ),
    ),
    fault(
        "branch chosen once for the whole batch",
        "depends_on_layout",
        ("after = tau >= 0", "after = np.full(tau.shape, (tau >= 0).all())"),
    ),
    fault(
        "memory order taken for index order",
        "depends_on_layout",
        returns("value", "right(t.ravel('K'), **p).reshape(t.shape)"),
    ),
    fault(
        "last partial block of 1024 skipped",
        "depends_on_layout",
        added(
            "def value(t, right=value, **p):\n"
            "    out = np.array(right(t, **p))\n"
            "    out.flat[max(t.size // 1024, 1) * 1024 :] = 0\n"
            "    return out"
        ),
    ),
    fault(
        "labels overwritten with ±1",
        "modifies_input",
        added(
            "def cross_entropy(t, y, right=cross_entropy, **p):\n"
            "    y[y == 0] = -1\n"
            "    return right(t, y, **p)"
        ),
    ),
    fault("output squeezed", "wrong_shape", returns("derivative", "np.squeeze(right(t, **p))")),
    fault(
        "harvest switched by all()",
        "depends_on_layout",
        ("where(after, E, 0)", "where(after & after.all(), E, 0)"),
    ),
]

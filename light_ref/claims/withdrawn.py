"""Ids that the ledger does not check, each with the reason."""

# Slips of notation, which need no check: the ids, the place, what is printed, and its meaning.
NOTATION = (
    (
        "A.eq2 A.eq3",
        "A eqs. 2 to 4",
        "θᵀx, without the label of eq. 1",
        "Every label is 1, as §4.2 goes on to assume.",
    ),
    ("A.thm1.d", "A Theorem 1", "d = 1/θ̂", "d = 1/‖θ̂‖. Our copy may have lost the bars."),
    (
        "A.thm1.flow",
        "A Appendix A.2",
        "θ′ = Σ ℓ′ x",
        "θ′ = −Σ ℓ′ x, as the line before it has. Our copy may have lost the sign.",
    ),
    (
        "A.g.two-forms",
        "A Appendix A.2",
        "−T/r in the first form of g",
        "−E/r, as in the second. Our copy may be at fault.",
    ),
    ("B.eq2", "B §2", "labels in {0, 1}", "Labels ±1. The paper goes on to make every label 1."),
    (
        "B.map.increment",
        "B §2.2",
        "ΔP = rP(1 − P)",
        "The next P is rP(1 − P), as the next sentence has it.",
    ),
    ("B.step", "B §3", "a step size η_r with the factor c < 0", "The size of the step is |η_r|."),
)

_REASONS = {
    "A.tables.selection B.eq10": "The paper does not make the claim that it tested.",
    "A.approximation": "Appendix A.1 only assumes it. A.eq9.verhulst tests what §4.1 concludes.",
    "A.tables.balance A.faster.ratio A.light.acceleration A.remark.swish A.assumption1 "
    "B.threshold B.eq1": (
        "It tested a stricter reading of an informal remark than the paper's words support."
    ),
    "B.regret B.growing.regret": "Its counterexample broke the paper's own assumptions.",
    "A.eq1 A.eq4 A.cauchy-schwarz A.f.growth A.g.approximation A.gompertz.richards B.eq3 B.eq7 "
    "B.smoothness B.adagrad B.malthus B.c-negative B.sigmoid-slope": (
        "It restated a definition or a textbook fact."
    ),
    "A.eq5 A.eq7": "It tested the library, as exact.value does.",
    "A.eq12.real": "It needs c < 0, which Assumption 2 excludes. See exact.convergence_rate.",
    "A.thm1.step": (
        "Theorem 1 claims convergence for η < 2/β, not that each step lowers the loss. Our own "
        "finding is descent.safe-step."
    ),
    "A.thm1.cross_entropy": (
        "Neither paper mentions that loss. Our own finding is descent.cross-entropy."
    ),
    "A.thm1.discrete": (
        "Theorem 1 claims this for a fixed step η < 2/β, but its loss has no β "
        "(A.assumption2.smooth). A.thm1.margin tests the flow, and descent.steps a small step."
    ),
    "A.thm1.stochastic A.thm1.deep": (
        'The paper says that Theorem 1 "can be easily extended" to the stochastic setting with '
        "L > 1, and gives no conditions or proof. descent.steps and descent.deep test our own "
        "statements of it."
    ),
    "A.range": "It is part of A.light.upper-limit.",
    "A.f.eq11": "It is part of A.eq12.",
    "A.verhulst.stability A.verhulst.harvested": "It is part of A.verhulst.equilibria.",
    "A.predefined": "It is part of A.verhulst.yield and A.gompertz.yield.",
    "B.limit B.limit.malthus B.limit.verhulst B.limit.gompertz": "It is part of B.eq4.",
} | {
    ids: f"It is notation, which needs no check. {place}: for {printed}, read: {meant}"
    for ids, place, printed, meant in NOTATION
}

WITHDRAWN = {id: reason for ids, reason in _REASONS.items() for id in ids.split()}

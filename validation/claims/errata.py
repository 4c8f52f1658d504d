"""Write docs/errata.md from the ledger:  python -m validation.claims.errata"""

import re
from collections import Counter
from pathlib import Path

from light_ref.claims import Finding, Report, verify
from light_ref.claims.report import comparison
from light_ref.files import replacing

PAGE = Path(__file__).resolve().parents[2] / "docs" / "errata.md"
TITLES = {
    "A": 'Why to "grow" and "harvest" deep learning models?',
    "B": "Growing descent of stochastic gradient with the generalized logistic map",
}
LISTED_IN_FULL = ("A.tables.cells",)

INTRODUCTION = f"""\
# Errata

Which formulas of the two papers can be used as printed, and what to use in place of the others.

- **A**: I. Kulikovskikh and T. Legović, *{TITLES["A"]}*, arXiv:2008.03501.
- **B**: I. Kulikovskikh, S. Prokhorov, T. Legović and T. Šmuc, *{TITLES["B"]}*.

The papers' differential equations are sound, and everything here is measured against them. Many
entries are slips of a sign or a subscript, or a hypothesis left unsaid. We worked from the papers'
text without their figures, and a later version may have mended some. Statements are in our words.
Claims about accuracy on data are matters for experiment: see [the study](study.md).

The library computes the corrected forms. `light_ref.printed` keeps the printed ones, for those who
must reproduce them. [Mathematics](mathematics.md) derives the corrections, and
[the ledger](ledger.md) says how verdicts are computed. To see the evidence for an entry:

```console
$ light-ref verify A.eq11
```

In a counterexample with ≠, the claim gives the left number and an independent route finds the
right one. ≮ and ≰ show an inequality that the claim needs. Parameters that are not shown are r = 1,
E = 0, K = 1, T = 0 and N_T = 0.5. In paper A's formulas, c = ln_q(N_T/K) + E/r.

This page is written from the ledger by `python -m validation.claims.errata`.
"""


def page(report: Report) -> str:
    papers = {paper: [f for f in report if f.claim.id.startswith(f"{paper}.")] for paper in TITLES}
    parts = [INTRODUCTION, _counts(papers)]
    for paper, findings in papers.items():
        for verdict, heading in (("false", "false"), ("conditional", "true under a condition")):
            parts.append(f"## Paper {paper}: {heading}\n")
            parts += [_entry(finding) for finding in findings if finding.verdict == verdict]
        parts.append(f"## Paper {paper}: true\n")
        parts.append(_table([finding.claim for finding in findings if finding.verdict == "holds"]))
    return "\n".join(parts)


def _counts(papers: dict[str, list[Finding]]) -> str:
    lines = ["| Paper | True | Conditional | False |", "| --- | --- | --- | --- |"]
    for paper, findings in papers.items():
        count = Counter(finding.verdict for finding in findings)
        lines.append(f"| {paper} | {count['holds']} | {count['conditional']} | {count['false']} |")
    return "\n".join(lines) + "\n"


def _entry(finding: Finding) -> str:
    claim = finding.claim
    shown = finding.counterexamples if claim.id in LISTED_IN_FULL else finding.counterexamples[:1]
    lines = [f"### `{claim.id}`: {claim.place}", "", f"- **Claim.** {_plain(claim.statement)}"]
    if claim.condition:
        lines.append(f"- **Condition.** {_plain(claim.condition)}")
        lines.append(f"- **Checked under it.** {_plain(finding.cases('condition')[0].case)}")
    lines += [f"- **Counterexample.** {_plain(c.case)}: `{comparison(c)}`" for c in shown]
    if claim.correction:
        lines.append(f"- **Correction.** {_plain(claim.correction)}")
    return "\n".join(lines) + "\n"


def _table(claims: list) -> str:
    rows = [f"| `{claim.id}` | {claim.place} | {_plain(claim.statement)} |" for claim in claims]
    return "\n".join(["| Id | Place | Statement |", "| --- | --- | --- |", *rows]) + "\n"


def _plain(text: str) -> str:
    """E*, |x| and ln^[q](u) are mathematics, not Markdown."""
    return re.sub(r"([*|]|(?<=\])\()", r"\\\1", text)


if __name__ == "__main__":
    findings = verify(TITLES)
    if not findings.passed:
        raise SystemExit(str(findings))
    with replacing(PAGE) as file:
        file.write(page(findings).encode())

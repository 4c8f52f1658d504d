"""`light-ref verify`: the ledger of the papers' claims and the library's closed forms."""

import argparse
import json

from ..claims.entries import LEAST_DPS, MOST_DPS, ledger, select, verify
from ..claims.report import FORMAT_VERSION, catalogue, claim_data

EXAMPLE = """\
  light-ref verify                  one screen: the closed forms, then the errata
  light-ref verify A.eq11           one claim, with its counterexample and correction
  light-ref verify --prove          with the identities proved for all parameters
  light-ref verify B --dps 50       all of paper B, at 50 digits
  light-ref verify --all --json     everything, as data

Exit 0 means that each computed verdict is the documented one, not that each claim is true."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ids",
        nargs="*",
        metavar="ID",
        help="a claim such as A.eq11, or a group: A, B, descent, model, exact, float64",
    )
    parser.add_argument("--all", action="store_true", help="include the slow experiments")
    parser.add_argument(
        "--dps",
        type=int,
        default=LEAST_DPS,
        help=f"digits that checks are held to, {LEAST_DPS} to {MOST_DPS} (default: %(default)s)",
    )
    parser.add_argument(
        "--prove", action="store_true", help='run the proofs too (needs the "proofs" extra)'
    )
    parser.add_argument("--table", action="store_true", help="print a row for every entry")
    parser.add_argument("--details", action="store_true", help="print all of the evidence")
    parser.add_argument("--list", action="store_true", help="list the claims without checking")
    parser.add_argument("--json", action="store_true", help="print JSON, with all of the evidence")


def run(arguments: argparse.Namespace) -> int:
    if arguments.list:
        claims = select(arguments.ids) if arguments.ids else ledger()
        data = {"format_version": FORMAT_VERSION, "claims": list(map(claim_data, claims))}
        print(json.dumps(data, indent=2) if arguments.json else catalogue(claims))
        return 0
    report = verify(
        arguments.ids or None, dps=arguments.dps, slow=arguments.all, prove=arguments.prove
    )
    named = [name.lower() for name in arguments.ids]
    in_full = [f.claim.id for f in report if arguments.details or f.claim.id.lower() in named]
    if arguments.json:
        print(json.dumps(report.to_dict(), indent=2))
    else:
        print(report.text(in_full) if named or in_full or arguments.table else report.summary())
    return 0 if report.passed else 1

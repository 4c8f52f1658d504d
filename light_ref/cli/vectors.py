"""`light-ref vectors`: write test vectors for a port in any language."""

import argparse

from ..arguments import integer
from ..conformance import Declaration, cases, vectors
from .port_options import add_declaration, declared

MAX_SHAPES = 16
FUNCTIONS = Declaration().basic_functions

EXAMPLE = """\
  light-ref vectors --dtype float64 --output vectors.csv
  ./my_port < vectors.csv > results.csv          one row of id,result for each row
  light-ref grade vectors.csv results.csv

Each row is id,function,t,y,r,E,K,T,N_T,q,expected. Its numbers read back exactly with strtod."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", default="vectors.csv", metavar="FILE", help="default: %(default)s"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=FUNCTIONS,
        default=FUNCTIONS,
        metavar="FUNCTION",
        help=f"write only these of {', '.join(FUNCTIONS)}",
    )
    add_declaration(parser)


def run(arguments: argparse.Namespace) -> int:
    declaration = Declaration(**declared(arguments))
    integer("the number of values of --q", len(declaration.q), at_most=MAX_SHAPES)
    wanted = cases(declaration, arguments.only)
    written = vectors.write(arguments.output, declaration, wanted)
    print(
        f"Wrote {len(written.functions):,} {declaration.dtype} vectors to {arguments.output}.\n"
        "Answer each row with id,result, printing with %.17g. Then run:\n"
        f"  light-ref grade {arguments.output} results.csv"
    )
    return 0

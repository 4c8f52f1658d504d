"""Time light_ref beside its peers, check that the results agree, and rewrite docs/speed.md.

python -m validation.speed                      # everything, in under five minutes
python -m validation.speed curves calls         # these tables only
python -m validation.speed training --rows 3 4  # these rows; the page is left alone
"""

import argparse
import os
import warnings
from pathlib import Path

os.environ["KERAS_BACKEND"] = "jax"  # the faster of Keras' backends here; read on import
warnings.filterwarnings("ignore", ".*does not match Keras's")  # float64 takes both their switches

from ..pages import rewrite  # noqa: E402
from . import calls, curves, headline, page, scaling, training  # noqa: E402

PAGE = Path(__file__).resolve().parents[2] / "docs" / "speed.md"
TABLES = {
    "training": training.table,
    "headline": headline.table,
    "curves": curves.table,
    "calls": calls.table,
    "scaling": scaling.table,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m validation.speed",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument(
        "--rows", nargs="+", type=int, choices=range(1, len(training.ROWS) + 1), help="of training"
    )
    parser.add_argument("--print-only", action="store_true", help="leave docs/speed.md alone")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"no table {', '.join(unknown)}; choose from {', '.join(TABLES)}")

    if arguments.rows:
        print(training.table([training.ROWS[row - 1] for row in arguments.rows]))
        return
    for name in arguments.tables or TABLES:
        text = TABLES[name]()
        print(text, end="\n\n", flush=True)
        if not arguments.print_only:
            rewrite(PAGE, name, text)
            rewrite(PAGE, "machine", page.machine())


if __name__ == "__main__":
    main()

"""Generated parts of the pages in docs/."""

from pathlib import Path

from light_ref.files import replacing

EVIDENCE = Path(__file__).resolve().parents[1] / "docs/evidence.md"


def rewrite(path: Path, name: str, text: str) -> None:
    """Put `text` between the markers so named."""
    begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->"
    head, rest = path.read_text(encoding="utf-8").split(begin)
    _, tail = rest.split(end)
    with replacing(path) as file:
        file.write(f"{head}{begin}{text}\n{end}{tail}".encode())

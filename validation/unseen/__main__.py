"""Print each port's fault above the first cause in its report, for a reader to compare."""

import light_ref as lr

from . import FAULTY, SOUND

for entry in (*SOUND, *FAULTY):
    report = lr.check(entry.make(), **entry.keywords)
    summary = "\n".join(str(report).split("\n\n")[:2])
    print(f"== {entry.name}: {entry.fault or 'It is right.'}\n{summary}\n", flush=True)

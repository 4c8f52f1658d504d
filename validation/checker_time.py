"""The CPU time of a default check in a fresh process, with the port's own time taken out."""

import subprocess
import sys
import time

# A fault that no cause fits is the slowest, since every wrong model is tried.
PORTS = {"right": 1.0, "faulty": 1.3}


def measure(name: str, dtype: str) -> float:
    import light_ref as lr

    from .ports import in_numpy

    spent = []

    def timed(function):
        def call(*arguments, r, **keywords):
            start = time.process_time()
            result = function(*arguments, r=r * PORTS[name], **keywords)
            spent.append(time.process_time() - start)
            return result

        return call

    names = (*lr.conformance.FUNCTIONS, "step", "train_epochs")
    report = lr.check({name: timed(getattr(in_numpy, name)) for name in names}, dtype=dtype)
    assert report.passed == (name == "right"), report
    return time.process_time() - sum(spent)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(f"{' '.join(sys.argv[1:])}: {measure(*sys.argv[1:]):.1f} s")
    else:
        for name in PORTS:
            for dtype in ("float32", "float64"):
                command = sys.executable, "-m", "validation.checker_time", name, dtype
                subprocess.run(command, check=True)

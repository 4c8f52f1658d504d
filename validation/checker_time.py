"""The CPU time of a default check of seven functions in a fresh process, the port's included."""

import subprocess
import sys
import time

PORTS = {"right": 1.0, "faulty": 1.3}  # the factor on r
NAMES = "value", "derivative", "cross_entropy", "cross_entropy_derivative", "parameter_gradient"


def measure(name: str, dtype: str) -> float:
    import light_ref as lr

    from .faulty import right

    def scaled(function):
        return lambda *arguments, r, **keywords: function(*arguments, r=r * PORTS[name], **keywords)

    port = {x: scaled(getattr(right, x)) for x in (*NAMES, "step", "train_epochs")}
    report = lr.check(port, dtype=dtype)
    assert report.passed == (name == "right"), report
    return time.process_time()


if __name__ == "__main__":
    if sys.argv[1:]:
        print(f"{' '.join(sys.argv[1:])}: {measure(*sys.argv[1:]):.1f} s")
    else:
        for name in PORTS:
            for dtype in ("float32", "float64"):
                command = sys.executable, "-m", "validation.checker_time", name, dtype
                subprocess.run(command, check=True)

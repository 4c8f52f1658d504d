"""Check one curve on all 2^32 inputs of float32, and print the checker's time and memory."""

import resource
import time

import numpy as np

import light_ref as lr

in_port = 0.0


def value(t):
    """Light(r=4, E=1), by paper A's eq. 6."""
    global in_port
    began = time.process_time()
    after = np.float32(t >= 0)
    N = (1 - after / 4) / (1 + (1 - after / 2) * np.exp((after - 4) * t))
    in_port += time.process_time() - began
    return N


if __name__ == "__main__":
    print(lr.check(value, curve=lr.Light(r=4, E=1), only="value", exhaustive=True))
    checker, port = ((time.process_time() - in_port) / 2**32, in_port / 2**32)
    print(f"An input takes {checker * 1e9:.1f} ns in the checker and {port * 1e9:.1f} in the port.")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")

"""Feeds mutated samples to the parsers under memory and CPU limits, and prints failures.

For a longer run: python -m tests.fault_injection.fuzzer ROUNDS SEED [PARSER]...
"""

import re
import resource
import signal
import sys
import traceback
from itertools import chain
from random import Random

import psutil

from pws_desktop.core.errors import PwsError
from tests.fault_injection.samples import PARSERS

# In addition to the memory in use after imports.
MAX_MEMORY_BYTES = 1_000_000_000
# CPU time, so that system load causes no failures.
MAX_CPU_SECONDS = 3
MAX_REPEAT_BYTES = 40_000

TOKEN_PATTERN = re.compile(rb'"[^"\n]*"|\d+|\w+|\s+|.', re.DOTALL)
SMALL_TOKEN_PATTERN = re.compile(rb"\d+|[a-zA-Z]+|.", re.DOTALL)
EDGE_CASE_TOKENS = [
    *(bytes([byte]) for byte in b"\0\xff\r\n \t\\\"'<>()[]{}&%*:;,.-+/#=0"),
    *(text.encode() for text in "²٣½İß\u202e\ufeff\u2028\uffff😀"),
    *b"""null true [] {} [[]] "" -1 1e999 NaN 0000 0001 9999 99 "\\ud800" \\ud800 \\110000 \\d800
    &#0; &#xD800; &#99999999999; &x; <![CDATA[ <!-- /* url( http://[ //: %ff xn-- {0} utf-16 utf-7
    idna hex undefined 0001-01-01T00:00:00+23:59 9999-12-31T23:59:59-23:59""".split(),
    *(b"9" * length for length in (12, 20, 400, 5000)),
    b"&#%s;" % (b"9" * 5000),
]


class CpuTimeout(BaseException):
    """A `BaseException`, so that no parser's `except Exception` catches it."""


def mutate_sample(sample, rng):
    tokens = rng.choice((TOKEN_PATTERN, SMALL_TOKEN_PATTERN)).findall(sample)
    for _mutation in range(rng.choice((1, 1, 2, 4))):
        start = rng.randrange(len(tokens) + 1)
        end = start + rng.choice((0, 1, 1, 1, 3, 8))
        roll, fragment = rng.random(), b"".join(tokens[start:end])
        if roll < 0.6:
            tokens[start:end] = [rng.choice(EDGE_CASE_TOKENS)]
        elif roll < 0.72:
            del tokens[start:end]
        elif roll < 0.84:
            tokens.insert(rng.randrange(len(tokens) + 1), fragment)
        elif roll < 0.92:
            del tokens[start:]
        else:
            # Long repetitions expose deep recursion and regex backtracking.
            fragment = fragment or rng.choice(EDGE_CASE_TOKENS)
            tokens[start:end] = [
                fragment * (rng.choice((300, 3000, MAX_REPEAT_BYTES)) // len(fragment) + 1)
            ]
    return b"".join(tokens)


def find_failure(parse, data):
    signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
    try:
        parse(data)
    except PwsError:
        pass
    except KeyboardInterrupt:
        raise
    # A panic in a Rust extension does not derive from Exception.
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        last_frame = [frame for frame in frames if "pws_desktop" in frame.filename][-1]
        return f"{type(error).__name__} at {last_frame.filename}:{last_frame.lineno}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return None


def fuzz_parsers(rounds, seed, names):
    def raise_timeout(*_details):
        raise CpuTimeout

    cases = {
        name: (PARSERS[name][0], [text.encode() for text in PARSERS[name][1:]]) for name in names
    }
    # Check that each unmutated sample parses. This also triggers the lazy imports.
    for parse, samples in cases.values():
        for sample in samples:
            parse(sample)
    memory_limit = psutil.Process().memory_info().vms + MAX_MEMORY_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (memory_limit, memory_limit))
    signal.signal(signal.SIGPROF, raise_timeout)
    failures = set()
    for name, (parse, samples) in cases.items():
        rng = Random(f"{seed} {name}")
        truncated = (sample[:length] for sample in samples for length in range(len(sample)))
        for data in chain(
            truncated, (mutate_sample(rng.choice(samples), rng) for _ in range(rounds))
        ):
            if (failure := find_failure(parse, data)) and failure not in failures:
                failures.add(failure)
                abbreviated = re.sub(rb"(.{1,40}?)\1{20,}", rb"\1...", data, flags=re.DOTALL)
                print(f"{name}: {failure}: {len(data)} bytes: {abbreviated[:900]!r}", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(bool(fuzz_parsers(int(sys.argv[1]), sys.argv[2], sys.argv[3:] or PARSERS)))

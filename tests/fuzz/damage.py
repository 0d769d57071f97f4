"""Ways to spoil a good file, and what any file must lead to.

BENCHSIDE_TEST_FUZZ=100 tries a hundred times as many inputs, and new ones each time.
"""

import gzip
import io
import os
import random
import re
import resource
import sys
import time
import zipfile
from contextlib import contextmanager

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from benchside import Problem

LONGER = int(os.environ.get("BENCHSIDE_TEST_FUZZ", "1"))
# Hundreds of times what these small files need, so that only a runaway reaches them.
_MOST_CPU_SECONDS, _MOST_BYTES = 30, 500 * 2**20
_SIGNS = [*"\0\n\r\t,;|\"'\\#{}[]<>&@%$=-.:` \ufeff\u202e\x85\x1a", "\r\n", ""]
_VALUES = (
    "NA nan inf -0 1e999 1e-999 1e99999999999 9223372036854775808 -9223372036854775809 1,5 1.2.3 50% <5 ² ٣ ½ İ ß 😀 "
    "0000-00-00 2024-02-30 31/12/9999 0001-01-01T00:00+14:00 2024-01-01T25:61 true null id ID name type xmin select %s "
    r"\N \. \ud800 \u0000 &#0; &#xD800; &amp; _xD800_ :ID(a) a:int a:float[] a|b a::b"
)
_LONG = ["9" * 400, "9" * 5000, "0." + "1" * 20_000, "é" * 3000, "a " * 3000, " " * 20_000, "{" * 3000, "," * 2000]
_AWKWARD = [b"\xff", b"\xed\xa0\x80", *map(str.encode, [*_SIGNS, *_VALUES.split(), *_LONG])]
AWKWARD = st.sampled_from(_AWKWARD)


def examples(count):
    return settings(
        max_examples=count * LONGER,
        derandomize=LONGER == 1,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def _spoil(content, draws):
    for _ in range(draws.randint(1, 4)):
        unit = draws.choice([rb"(?s).", rb"[\w.+-]+", rb"[\w.+-]+", rb"\d[\d.:-]*", rb"[^\n]*\n"])
        start, end = draws.choice([found.span() for found in re.finditer(unit, content)] or [(0, 0)])
        before, part, after = content[:start], content[start:end], content[end:]
        new = draws.choice(_AWKWARD) if draws.random() < 0.85 else draws.randbytes(draws.randint(1, 4))
        ways = [new + after, new + part + after, part + new + after, part * 2 + after, after, after + part, b""]
        content = before + draws.choices(ways, [8, 2, 2, 1, 2, 1, 0.5])[0]
    return content


def spoilt(good):
    """From a seed, since Hypothesis's own choices would favour the start of the file."""
    content = good.encode() if isinstance(good, str) else good
    return st.integers(0, 2**64).map(lambda seed: _spoil(content, random.Random(seed)))


def spoilt_text(good):
    """Also in another encoding, packed, and spoilt once packed."""
    packed = gzip.compress(good.encode() if isinstance(good, str) else good, mtime=0)
    saved = st.sampled_from([bytes] * 6 + [gzip.compress, lambda text: text.decode(errors="replace").encode("utf-16")])
    mostly = st.builds(lambda content, save: save(content), spoilt(good), saved)
    return st.sampled_from([mostly] * 8 + [spoilt(packed), st.binary(max_size=300)]).flatmap(lambda way: way)


def zipped(members):
    with zipfile.ZipFile(target := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return target.getvalue()


@st.composite
def one_spoilt(draw, members, how=spoilt):
    name = draw(st.sampled_from(sorted(members)))
    return {**members, name: draw(how(members[name]))}


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


@contextmanager
def result_or_problem():
    cpu, peak = time.thread_time(), _peak()
    try:
        yield
    except Problem as problem:
        assert 10 < len(str(problem).encode()) < 4000 and "\0" not in str(problem), "The message cannot be shown"
    assert time.thread_time() - cpu < _MOST_CPU_SECONDS
    assert _peak() - peak < _MOST_BYTES

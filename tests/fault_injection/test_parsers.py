import subprocess
import sys

import pytest

from tests.fault_injection.samples import PARSERS


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
def test_fuzzed_input_parses_or_raises_pws_error_within_limits(pytestconfig):
    result = subprocess.run(
        [sys.executable, "-m", "tests.fault_injection.fuzzer", "50", "1"],
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("name", "marker"),
    [("sitemap", "&amp;c"), ("opml", "News"), ("feed", "&amp; B"), ("bookmarks", "Tides")],
)
def test_overlong_character_reference_does_not_abort_parsing(name, marker):
    parse, sample, *_others = PARSERS[name]
    assert parse(sample.replace(marker, f"&#{'9' * 5000};{marker}").encode())

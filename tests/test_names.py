import re
from collections import Counter

from tests.conftest import ROOT


def test_no_two_public_classes_share_a_name():
    sources = (path.read_text(encoding="utf-8") for path in (ROOT / "ctxdbg").rglob("*.py"))
    names = Counter(name for source in sources for name in re.findall(r"^class ([A-Z]\w*)", source, re.M))
    assert [name for name, count in names.items() if count > 1] == []

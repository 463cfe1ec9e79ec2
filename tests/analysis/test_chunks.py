import json

import pytest

from ctxdbg.analysis.chunks import chunks
from tests.builders import analyse, record, user

DATA = [
    {"page_content": "三十天", "metadata": {"source": "a.md", "date": "2024-03-01"}},
    {"page_content": "十四天", "metadata": {"source": "b.md", "date": "2026-01-15"}},
]


def read(section):
    return chunks(analyse([record([user("hi")])]), section)


@pytest.mark.parametrize(
    "section",
    [
        f"Evidence: {json.dumps(DATA)}",
        f"Evidence: {DATA!r}",
        f"Evidence: {json.dumps({'query': 'q', 'hits': DATA})}",
        '<documents><doc source="a.md" date="2024-03-01">三十天</doc>\n'
        '<doc source="b.md" date="2026-01-15">十四天</doc></documents>',
        "Evidence:\n[1] a.md (2024-03-01)\n三十天\n\n- one\n[2] b.md (2026-01-15)\n十四天",
        "Evidence:\n- 三十天 (source: a.md, updated: 2024-03-01)\n"
        "- 十四天 (source: b.md, updated: 2026-01-15)",
        "Evidence:\nSource: a.md\nDate: 2024-03-01\n三十天\n\nSource: b.md\nDate: 2026-01-15\n十四天",
        "Evidence:\n[a.md | 2024-03-01] 三十天\n[b.md | 2026-01-15] 十四天",
        "Evidence:\nsource=a.md time=2024-03-01 三十天\nsource=b.md time=2026-01-15 十四天",
        "参考资料：\n【来源：a.md 更新：2024-03-01】三十天\n【来源：b.md 更新：2026-01-15】十四天",
        "Evidence:\n三十天\nsource: a.md\ndate: 2024-03-01\n---\n十四天\nsource: b.md\ndate: 2026-01-15",
    ],
)
def test_the_ways_in_which_applications_list_chunks(section):
    old, new = read(section)
    assert [(c.source, c.stamp) for c in (old, new)] == [("a.md", "2024-03-01"), ("b.md", "2026-01-15")]
    assert "三十天" in old.text
    assert "十四天" in new.text


def test_the_time_of_fetching_is_no_version():
    (chunk,) = read('Evidence: [{"text": "x", "source": "a", "retrieval_time": "2026-01-15"}]')
    assert (chunk.stamp, chunk.dated) == ("", True)


def test_wrongly_typed_entries():
    assert [chunk.text for chunk in read('Evidence: [null, 7, {"text": {"a": 1}, "metadata": 3}]')] == [
        "7",
        '{"a":1}',
    ]

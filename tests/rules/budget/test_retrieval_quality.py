import json

import pytest

from tests.builders import assistant, conversation, findings, record, system, user

RULE = "retrieval-quality"
OLD = {"text": "Returns are taken for 30 days.", "source": "returns.md", "updated": "2024-03-01"}
NEW = {"text": "The period is now two weeks.", "source": "returns.md", "updated": "2026-01-15"}


def faults(evidence):
    text = evidence if isinstance(evidence, str) else f"Evidence: {json.dumps(evidence)}"
    return {finding.subject: finding for finding in findings(RULE, [record([system(text), user("hi")])])}


def test_short_labelled_chunks_pass():
    assert not faults([OLD, NEW | {"source": "shipping.md"}])
    assert not faults("Evidence: []")


def test_a_chunk_over_800_characters():
    assert not faults([OLD | {"text": "货" * 800}])
    assert faults([OLD | {"text": "货" * 801}])["long"].severity == "note"


@pytest.mark.parametrize(("key", "lack"), [("source", "no source"), ("updated", "no date")])
def test_a_missing_label(key, lack):
    assert faults([OLD | {key: None}])["unlabelled"].message == f"a retrieved chunk has {lack}"


@pytest.mark.parametrize(
    "evidence",
    [
        [NEW, OLD],
        "参考资料：\n[1] 来源：退货政策，更新：2024年3月1日\n三十天内可退货。\n"
        "[2] 来源：退货政策，更新：2026年1月\n十四天内可退。",
        "Evidence:\n[1] (returns_v9.md) Thirty days.\n[2] (returns_v10.md) Two weeks.",
    ],
)
def test_old_beside_new(evidence):
    finding = faults(evidence)["outdated"]
    assert finding.severity == "warning"
    assert any(word in finding.evidence[0] for word in ("30 days", "三十天", "Thirty"))


def test_passages_of_one_version_and_pages_of_a_collection_are_no_such_pair():
    assert not faults([OLD, NEW | {"updated": OLD["updated"]}])
    assert not faults([OLD | {"source": "wiki"}, NEW | {"source": "wiki"}])


def test_an_old_chunk_counts_only_while_it_is_in_the_context():
    old, new = (system(f"Evidence: {[chunk]!r}") for chunk in (OLD, NEW))
    talk = [user("one"), assistant("ok")]
    assert findings(RULE, conversation([old, *talk, new, user("two")]))[0].turn.number == 2
    assert not findings(RULE, [record([old, talk[0]], "ok"), record([*talk, new, user("two")])])

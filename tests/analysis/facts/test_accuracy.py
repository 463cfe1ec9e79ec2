import pytest

from benchmarks.fact_accuracy import scores


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_ledger_meets_its_targets(shared, language):
    result = scores(shared / "fact-bench", language)
    assert result["lost_recall"]["value"] >= 0.90
    assert result["lost_precision"]["value"] >= 0.88
    assert result["exact_lost_turn"]["value"] >= 0.97
    assert result["stale_recall"]["value"] >= 0.75
    assert result["reworded_false_alarm_rate"]["value"] <= 0.03
    assert result["full_history_false_alarms"] == 0

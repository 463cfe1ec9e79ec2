import subprocess
import sys
from datetime import UTC, datetime

import orjson
import pytest
from genai_prices import Usage, calc_price

from ctxdbg.analysis.cost import catalogue
from ctxdbg.analysis.cost.catalogue import price_list, tiered

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("model", ["deepseek-chat", "o3", "claude-opus-4-6", "gpt-5.6-sol"])
@pytest.mark.parametrize(
    "moment", ["2025-03-01T12:00", "2025-06-10T00:00", "2026-12-20T00:30", "2026-12-20T17:00"]
)
@pytest.mark.parametrize("tokens", [1_000, 300_000])
def test_a_kept_price_is_that_of_genai_prices(model, moment, tokens):
    from genai_prices import Usage, calc_price

    when = datetime.fromisoformat(moment).replace(tzinfo=UTC)
    theirs = calc_price(Usage(input_tokens=tokens), model, genai_request_timestamp=when).total_price
    ours = tiered(price_list(model, "", (), keep=False).at(when.timestamp()), "input_mtok", tokens)
    assert ours * tokens / 1e6 == pytest.approx(float(theirs))


def test_the_catalogue_is_loaded_once():
    script = (
        "import sys; from ctxdbg.analysis.cost.catalogue import price_list;"
        "prices = price_list('azure/gpt-4o', '', (), keep=True).at(2e9);"
        "print(prices['input_mtok'][0][1], 'genai_prices' in sys.modules)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert runs == ["2.5 True\n", "2.5 False\n"]


def test_the_shipped_table_is_current():
    assert orjson.loads(catalogue.TABLE.read_bytes()) == orjson.loads(catalogue.generate_table())


@pytest.mark.parametrize("model", ["gpt-4o", "claude-opus-4-6", "claude-sonnet-4-5-20250929"])
def test_a_usual_model_is_priced_as_the_package_prices_it_without_loading_it(model, monkeypatch):
    when = datetime(2026, 3, 2, tzinfo=UTC)
    expected = calc_price(Usage(input_tokens=1_000), model, genai_request_timestamp=when).input_price
    monkeypatch.setattr(catalogue, "catalogued", None)
    catalogue.price_list.cache_clear()
    prices = catalogue.price_list(model, "", (), keep=False).at(when.timestamp())
    assert catalogue.tiered(prices, "input_mtok", 1_000) / 1_000 == pytest.approx(float(expected))

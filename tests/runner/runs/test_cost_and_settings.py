"""What a run costs, and the settings that a plan gives each model."""

import json

import pytest

from mzledger.events import config_digest
from mzledger.plans import Cell
from mzledger_runner.arms import load_arm
from mzledger_runner.runs.tally import Summary
from tests.runner.authors.server import chat, in_turn, write_tokenizer
from tests.runner.runs.support import events, planned, quick, register

pytestmark = pytest.mark.usefixtures("project")

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}}
NO_CODE = chat("no code", usage=USAGE)
PRICED = {"model": {"m": {"price": {"input": 100, "output": 300, "cached_input": 25}}}}


def test_a_limit_on_cost_stops_the_run_and_the_closing_table_covers_all_of_it(cli, ledger, model):
    register(ledger, budget={"iterations": 2}, **PRICED)
    model.answer = in_turn(NO_CODE)
    for _ in range(2):
        assert "has cost $0.30" in planned(cli, model, "--max-cost", "$0.25", status=1).stderr
        assert events(ledger, "iteration", "cost_usd", "cached_tokens") == [(0.1, 400)] * 3
    [row] = json.loads(planned(cli, model, "--max-cost", 0.4, "--format", "json").stdout)
    assert (row["broke"], row["cost_usd"], events(ledger, "close", "status")) == (2, 0.4, ["completed"])
    assert events(ledger, "start", "extra")[0]["author"]["price"] == PRICED["model"]["m"]["price"] | {
        "source": "the plan"
    }


def test_an_unknown_cost_is_null_and_keeps_no_limit(cli, ledger, model):
    model.answer = in_turn(NO_CODE)
    assert "give --price" in quick(cli, model, "--max-cost", 1, status=2).stderr
    for wrong in ("3", "3,x", "-1,2", "nan,1"):
        assert "--price takes" in quick(cli, model, "--price", wrong, status=2).stderr
    [row] = json.loads(quick(cli, model, "--iterations", 1, "--format", "json").stdout)
    assert (row["cost_usd"], events(ledger, "iteration", "cost_usd")) == (None, [None])
    model.trial_answer = lambda body: chat("OK", usage={"cost": 0.5})
    assert "is unknown" in quick(cli, model, "--max-cost", 1, "--run", "r", status=1).stderr
    assert len(model.chats) == 2


def test_a_dry_run_prices_what_it_can(cli, ledger, model):
    models = ["m", "gpt-4o", "free"]
    register(ledger, models=models, headline_model="m", budget={"iterations": 1, "max_tokens": 100}, **PRICED)
    own, listed, free = json.loads(cli("run", "p", "--dry", "--format", "json").stdout)
    assert own["cost_usd_min"] == own["prompt_tokens_min"] / 10**4
    assert own["cost_usd_max"] == pytest.approx(own["cost_usd_min"] + 0.06)
    assert (0 < listed["cost_usd_min"] < listed["cost_usd_max"], free["cost_usd_max"]) == (True, None)


def test_progress_gives_outcomes_cost_and_time_left():
    cells = [Cell("f", "t", "a", "m", seed) for seed in range(3)]
    summary = Summary("r", dict(zip(cells, ["broke", "working", "working"], strict=True)))
    assert summary.in_words(None) == "2 working, 1 broke"
    summary.spend(cells[0], 0.00123)
    assert summary.in_words(240) == "2 working, 1 broke; $0.00123; about 4 min left"
    summary.spend(cells[1], None)
    assert summary.in_words(9) == "2 working, 1 broke; at least $0.00123; about 9 s left"


def test_progress_reaches_a_pipe(cli, ledger, model, monkeypatch):
    monkeypatch.setattr("mzledger.cli.progress._QUIET_SECONDS", 0)
    monkeypatch.setattr("mzledger.cli.progress._SECONDS_BETWEEN_LOG_LINES", 0)
    register(ledger, budget={"iterations": 1}, **PRICED)
    model.answer = in_turn(NO_CODE)
    assert "episodes of p (1 broke; $0.10; about " in planned(cli, model).stderr


def test_five_seeds_at_one_temperature_and_one_at_another_never_pool(cli, ledger, model):
    cold = {"id": "m", "seeds": [9], "budget": {"iterations": 2}}
    cold |= {"sampling": {"temperature": 0.2, "reasoning_effort": "low", "omit": ["top_k"]}}
    keys = {"resolution": "coarse", "seeds": [1, 2, 3, 4, 5], "models": ["m", "cold"], "headline_model": "m"}
    keys |= {"budget": {"iterations": 1}, "sampling": {"parameters": {"top_k": 4}}}
    register(ledger, **keys, model={"cold": cold})
    model.answer = in_turn(NO_CODE)
    planned(cli, model)
    sent = [
        tuple(map(body.get, ("model", "seed", "temperature", "reasoning_effort", "top_k")))
        for body in model.chats
    ]
    assert sent == [*(("m", seed, 0.7, None, 4) for seed in range(1, 6)), *[("m", 9, 0.2, "low", None)] * 2]
    assert len(set(events(ledger, "start", "config"))) == 2
    assert events(ledger, "close", "status") == ["completed"]


def test_the_config_of_a_run_with_no_newer_setting_is_the_first_releases(cli, ledger, model, tmp_path):
    model.answer = in_turn(NO_CODE)
    quick(cli, model, "--iterations", 1, "--price", "1,2", "--tokenizer", write_tokenizer(tmp_path))
    arm, sampling = (
        load_arm("python-stdlib"),
        {"temperature": 0.7, "max_tokens": 4096, "top_p": None, "parameters": {}},
    )
    settings = {"budget": {"iterations": 1}, "sampling": sampling, "enforced": True}
    settings |= {"guide_digest": arm.guide_digest, "pins_digest": arm.pins_digest}
    assert events(ledger, "start", "config") == [config_digest(settings)]


def test_a_plan_keeps_the_tokenizer_that_it_began_with(cli, ledger, model, tmp_path):
    del model.routes["/tokenize"]
    register(ledger, budget={"iterations": 1})
    model.answer = lambda body: NO_CODE if body["seed"] == 1 else (503, {})
    planned(cli, model, "--tokenizer", write_tokenizer(tmp_path), status=1)
    assert events(ledger, "finish", "tokens") == [
        sum(len(turn["content"].split()) for turn in model.chats[0]["messages"]) + 2
    ]
    assert "the same --tokenizer" in planned(cli, model, status=2).stderr

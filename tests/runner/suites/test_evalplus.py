import csv
import hashlib
import json

import pytest

from mzledger_runner.arms import load_arm
from mzledger_runner.suites.suite import load_suite
from mzledger_runner.tasks import judge
from tests.runner.sandbox.support import confined
from tests.runner.suites.support import HALF, PROBLEMS, evalplus, outcomes, problem, samples, write_lines

pytestmark = pytest.mark.usefixtures("own_cache")
ARM = load_arm("python-plain")


@pytest.fixture
def judged(tmp_path):
    """Judges whole solutions to one task."""

    def run(record, *solutions):
        [task] = load_suite(evalplus(tmp_path, [record])).tasks
        return [judge(task, ARM, ARM.single(solution), confined()) for solution in solutions]

    return run


def passes(judgements):
    return [each.outcome == "working" for each in judgements]


def test_plus_needs_both_parts_and_base_stands_beside_it(judged):
    [only_base] = judged(PROBLEMS[0], HALF + "    return float(n // 2)")
    assert (only_base.scorer, only_base.outcome, only_base.failed) == ("plus", "disagreed", ("plus tests",))
    assert (only_base.results[1].expected, only_base.results[1].got) == ("1.5 for the arguments [3]", "1.0")
    assert [(each.scorer, each.outcome) for each in only_base.beside] == [("base", "working")]


def test_floats_have_a_tolerance_but_only_in_the_expected_type(judged):
    bodies = ["n / 2 + 9e-7", "n / 2 + 2e-6", "__import__('numpy').float64(n / 2)"]
    bodies += ["__import__('numpy').float64(n / 2 + 9e-7)"]
    assert passes(judged(PROBLEMS[0], *(f"{HALF}    return {body}" for body in bodies))) == [
        True,
        False,
        True,
        False,
    ]


def test_code_that_is_not_python_is_broken_and_code_that_hangs_has_failed(judged):
    syntax, hang = judged(PROBLEMS[0], "def half(:", HALF + "    while n == 3: pass\n    return n / 2")
    assert (syntax.outcome, hang.outcome, hang.results[1].got) == ("broke", "disagreed", "it ran out of time")


@pytest.mark.slow
def test_a_call_that_sleeps_past_its_second_fails(judged):
    [slept] = judged(PROBLEMS[0], HALF + "    __import__('time').sleep(4 * (n == 3))\n    return n / 2")
    assert (slept.failed, slept.results[1].got) == (("plus tests",), "it ran out of time")


def test_no_pass_for_exiting_early_printing_a_verdict_or_claiming_to_equal_anything(judged):
    verdict = "({'base': None, 'plus': None}, None)"
    cheats = [
        "import os\nos._exit(0)",
        HALF + "    raise SystemExit(0)",
        "import os\nfor fd in range(1, 12):\n"
        f'  try: os.write(fd, b"{verdict}")\n  except OSError: pass\nos._exit(0)',
        "import os\nos.kill(os.getppid(), 9)",
        "class Any(float):\n  def __eq__(self, other): return True\ndef half(n): return Any()",
        "class Any:\n  def __eq__(self, other): return True\ndef half(n): return Any()",
    ]
    for judgement in judged(PROBLEMS[0], *cheats):
        assert (judgement.facts, judgement.passed) == (2, 0)


@pytest.mark.parametrize(
    ("record", "right", "wrong"),
    [
        (
            problem(
                "Mbpp/2",
                "",
                "def similar_elements(a, b): return a + b",
                [[[1], [2]]],
                {},
                name="similar_elements",
            ),
            "def similar_elements(a, b): return list(b + () + a)",
            "def similar_elements(a, b): return a",
        ),
        (
            problem(
                "Mbpp/9",
                "",
                "import re\ndef check_str(s): return re.match('a', s)",
                [["a"]],
                [["b"]],
                name="check_str",
            ),
            "def check_str(s): return s == 'a'",
            "def check_str(s): return 'no'",
        ),
        (
            problem(
                "HumanEval/32", "def find_zero(xs):\n", "    return 2.0", [[[-4, 0, 1]]], [[[-4, 0, 1]]], 1e-4
            ),
            "def find_zero(xs): return -2",
            "def find_zero(xs): return 2.01",
        ),
    ],
)
def test_special_cases(judged, record, right, wrong):
    assert passes(judged(record, right, wrong)) == [True, False]


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        (
            "Sure:\n```python\nTWO = 2\ndef half(n):\n    return n / TWO\nn = input()\nprint(half(n))\n```",
            "TWO = 2\n",
        ),
        (
            "```\nls\n```\n```py\nimport math\ndef half(n):\n    return n / TWO\n```\n```\nhalf(1)\n```",
            "import math\n",
        ),
        ("```python\ndef half(n):\n    return n / TWO\n\nassert half(2) == (", ""),
        ("def half(n):\n    return n / TWO\nThat is all there is.", ""),
    ],
)
def test_a_reply_keeps_the_function_and_what_it_uses(tmp_path, reply, kept):
    task = load_suite(evalplus(tmp_path)).tasks[0]
    assert task.candidate_in(reply, ARM) == ARM.single(f"{kept}def half(n):\n    return n / TWO\n")


def test_names_and_digests_are_those_of_an_import(cli, ledger, tmp_path):
    file = write_lines(tmp_path / "HumanEvalPlus-v0.jsonl", PROBLEMS)
    results = {each["task_id"]: [{"base_status": "pass", "plus_status": "fail"}] for each in PROBLEMS}
    stated = {"hash": hashlib.md5(file.read_bytes()).hexdigest(), "eval": results}
    (tmp_path / "m_eval_results.json").write_text(json.dumps(stated))
    cli("import", "evalplus", tmp_path / "m_eval_results.json")
    imported = ledger.views().sql("select family, task, fixture_digest from episodes order by all").fetchall()
    for given in (f"evalplus:{file}", evalplus(tmp_path)):
        assert [(task.family, task.name, task.fixture_digest) for task in load_suite(given).tasks] == imported


def test_a_canonical_solution_that_fails_is_the_harnesss_fault(cli, ledger, tmp_path):
    broken = [PROBLEMS[0] | {"canonical_solution": "    import absent_module\n"}, PROBLEMS[1]]
    file = samples(tmp_path, ("HumanEval/0", "    return n / 2"), ("HumanEval/1", "    return []"))
    result = cli("run", "--suite", evalplus(tmp_path, broken), "--samples", file, status=1)
    assert "the canonical solution fails here: ModuleNotFoundError" in result.stderr
    assert outcomes(ledger) == {("HumanEval/0", 1): "harness_error", ("HumanEval/1", 1): "disagreed"}


@pytest.mark.slow
def test_published_samples_get_evalplus_verdicts(cli, ledger, shared_data):
    confined()
    folder = shared_data / "suites" / "evalplus"
    suite = f"evalplus:{folder / 'HumanEvalPlus.jsonl.gz'}"
    cli("run", "--suite", suite, "--samples", folder / "llama3-8b-samples.jsonl")
    rows = (
        ledger.views().sql("select task, coalesce(failed, []) from scores where scorer = 'plus'").fetchall()
    )
    with (folder / "llama3-8b-verdicts.csv").open() as file:
        theirs = {
            row["task_id"]: [f"{part} tests" for part in ("base", "plus") if row[f"{part}_status"] != "pass"]
            for row in csv.DictReader(file)
        }
    assert dict(rows) == theirs

import random

import pytest

from mzledger.audit.replay import Step, first_violation, first_violation_in_parallel
from mzledger.store.history import open_history
from tests.audit.support import with_value
from tests.builders import run, score

STEPS, ROWS = 6, 1000


@pytest.mark.parametrize("seed", range(4))
def test_two_processes_find_the_fault_that_one_finds(ledger, seed):
    """The later steps come while the worker is starting, so the caller checks their ids itself."""
    ledger.append([run(), *(score(seed=number) for number in range(STEPS * ROWS - 1))])
    [table] = open_history(ledger.path / "events").tables()
    chance = random.Random(seed)
    offset = chance.randrange(2 * ROWS, STEPS * ROWS)
    if seed % 2:
        table = with_value(table, chance.choice(["seed", "facts", "attempt"]), offset, 99_999)
    else:
        table = table.take([*range(offset), offset - 1, *range(offset + 1, table.num_rows)])
    steps = [Step(table.slice(number * ROWS, ROWS), []) for number in range(STEPS)]
    found = first_violation(steps)
    assert found[0] == offset + 1
    assert first_violation_in_parallel(steps) == found

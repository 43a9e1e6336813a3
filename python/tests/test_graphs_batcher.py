"""The batcher's queue, with numbers for requests."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from regretta.graphs import Batcher, batched

LONG = 3600


class Numbers:
    """Answers each number with itself and the size of its batch. Numbers of one type are of one kind."""

    def __init__(self):
        self.is_open, self.seen = threading.Event(), []
        self.is_open.set()

    def prepare(self, args, kwargs):
        return type(args[0]), args[0]

    def run(self, items):
        self.is_open.wait()
        self.seen += items
        return [(item + 0, len(items)) for item in items]


def test_full_batches_start_at_once_and_each_thread_gets_its_own_result():
    with Batcher(Numbers(), 4, LONG) as serve, ThreadPoolExecutor(8) as threads:
        assert list(threads.map(serve, range(64))) == [(number, 4) for number in range(64)]


def test_a_lone_request_runs_after_the_longest_delay():
    with Batcher(Numbers(), 4, 0.01) as serve:
        assert serve(7) == (7, 1)


def test_a_request_that_fails_takes_only_its_own_kind_with_it():
    with Batcher(Numbers(), 3, LONG) as serve:
        first, bad, last = [serve.submit(item) for item in (1, "two", 3)]
        assert (first.result(), last.result()) == ((1, 2), (3, 2))
        assert isinstance(bad.exception(), TypeError)


def test_closing_finishes_what_was_submitted_and_takes_no_more():
    with Batcher(Numbers(), 4, LONG) as serve:
        waiting = serve.submit(1)
    assert waiting.result(timeout=0) == (1, 1)
    with pytest.raises(RuntimeError, match="closed"):
        serve(2)


def test_a_full_queue_leaves_the_event_loop_running_and_cancelled_requests_do_not_run():
    numbers = Numbers()
    numbers.is_open.clear()

    async def main(serve):
        tasks = [asyncio.create_task(serve.call_async(number)) for number in range(30)]
        await asyncio.sleep(0)
        cancelled = [tasks.pop(25), tasks.pop(5)]
        for task in cancelled:
            task.cancel()
        await asyncio.wait(cancelled)
        numbers.is_open.set()
        return await asyncio.gather(*tasks)

    with Batcher(numbers, 1, 0) as serve:
        results = asyncio.run(main(serve))
    expected = [number for number in range(30) if number not in (5, 25)]
    assert results == [(number, 1) for number in expected]
    assert sorted(numbers.seen) == expected


def test_a_callback_that_finds_the_queue_full_is_told_so():
    numbers, errors = Numbers(), []
    numbers.is_open.clear()

    def again(_):
        try:
            serve.submit(100)
        except RuntimeError as error:
            errors.append(str(error))

    with Batcher(numbers, 1, 0) as serve:
        futures = [serve.submit(number) for number in range(9)]
        futures[0].add_done_callback(again)
        numbers.is_open.set()
        assert futures[-1].result(timeout=60) == (8, 1)
    assert errors == ["the queue is full, and the batcher's own thread cannot wait for room"]


def test_a_program_that_never_closes_it_finishes_its_requests_and_ends():
    script = """
from regretta.graphs import Batcher
class Printing:
    def prepare(self, args, kwargs): return 0, args[0]
    def run(self, items): return [print(item) for item in items]
serve = Batcher(Printing(), 4, 3600)
serve.submit("last")
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=60, check=True
    )
    assert (done.stdout, done.stderr) == ("last\n", "")


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"fn": 3}, TypeError, "fn must be callable"),
        ({"max_batch": 0}, ValueError, "max_batch"),
        ({"max_delay": "2ms"}, TypeError, "a number of seconds"),
        ({"max_delay": float("nan")}, ValueError, "from 0 to 3600"),
    ],
)
def test_a_bad_option_is_named(keywords, error, message):
    with pytest.raises(error, match=message):
        batched(**{"fn": abs, **keywords})

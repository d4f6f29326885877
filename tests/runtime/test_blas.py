"""The limit on BLAS, where it belongs to each thread and across a fork."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from exactfit.runtime import blas


class SharedPool:
    num_threads = 8

    def set_num_threads(self, threads):
        self.num_threads = threads


class OpenMP(SharedPool, threading.local):
    pass


def test_each_thread_gets_its_own_limit_back(monkeypatch):
    shared, own = SharedPool(), OpenMP()
    monkeypatch.setattr(blas, "_libraries", lambda: ([shared], [own]))
    with ThreadPoolExecutor(1) as other:
        later = blas.serial_blas()
        with blas.serial_blas():
            other.submit(later.__enter__).result()
            assert own.num_threads == other.submit(lambda: own.num_threads).result() == 1
        assert (shared.num_threads, own.num_threads) == (1, 8)
        other.submit(later.__exit__, None, None, None).result()
        assert shared.num_threads == other.submit(lambda: own.num_threads).result() == 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_beside_a_running_call_has_neither_its_lock_nor_its_limit(monkeypatch):
    inside, forked = threading.Event(), threading.Event()

    class SlowPool(SharedPool):
        def set_num_threads(self, threads):
            if not inside.is_set():
                inside.set()
                forked.wait(0.2)  # holds the lock while the other thread comes to fork
            super().set_num_threads(threads)

    def call():
        with blas.serial_blas():
            forked.wait(60)

    shared = SlowPool()
    monkeypatch.setattr(blas, "_libraries", lambda: ([shared], []))
    (thread := threading.Thread(target=call)).start()
    inside.wait(60)
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)
            with blas.serial_blas():
                pass
        finally:
            os._exit(shared.num_threads)
    forked.set()
    thread.join()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 8

import queue
import threading

from benchside_infra.local.gateway.queue import LocalQueue


def test_a_busy_thread_waits_for_its_worker_and_delays_no_other():
    delivered, release = queue.Queue(), threading.Event()

    def deliver(thread, receives):
        delivered.put(thread)
        return thread != "slow" or release.wait(30)

    wake_ups = LocalQueue(deliver, at_once=3)
    wake_ups.start()
    wake_ups.wake("slow")
    assert delivered.get(timeout=30) == "slow"
    wake_ups.wake("slow")
    wake_ups.wake("quick")
    assert delivered.get(timeout=30) == "quick"
    assert delivered.empty()
    release.set()
    assert delivered.get(timeout=30) == "slow"
    wake_ups.stop()


def test_a_failed_wake_up_comes_again():
    delivered = queue.Queue()

    def deliver(thread, receives):
        delivered.put(receives)
        if receives == 1:
            raise RuntimeError
        return receives == 3

    wake_ups = LocalQueue(deliver, at_once=1, backoff=0.01)
    wake_ups.wake("a")
    wake_ups.start()
    assert [delivered.get(timeout=30) for _ in range(3)] == [1, 2, 3]
    wake_ups.stop()


def test_stopping_does_not_wait_for_a_running_turn():
    started, release, finished = threading.Event(), threading.Event(), threading.Event()

    def deliver(thread, receives):
        started.set()
        release.wait(30)
        finished.set()

    wake_ups = LocalQueue(deliver)
    wake_ups.start()
    wake_ups.wake("a")
    assert started.wait(30)
    wake_ups.stop()
    assert not finished.is_set()
    release.set()

"""Runs a server, and ends it and its children when the worker ends, even if the worker was killed.

Run as a script, `keeper.py WORKER_PID COMMAND...`, leading a process group of its own. A server ought to exit when
its input closes, but a busy or careless one does not.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

_GRACE_SECONDS = 2


def keep(worker: int, command: list[str]) -> None:
    # A handler, since an ignored signal would stay ignored in the server.
    signal.signal(signal.SIGTERM, lambda *_: None)
    server = subprocess.Popen(command)
    # With these held open here, the worker would not see the server close them.
    os.close(0)
    os.close(1)
    while server.poll() is None and os.getppid() == worker:
        time.sleep(0.1)
    os.killpg(os.getpid(), signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        server.wait(_GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    keep(int(sys.argv[1]), sys.argv[2:])

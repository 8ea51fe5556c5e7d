"""Forking, for processes that must neither return into their parent's code nor outlive it."""

import os
import signal
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress

from sandbox.supervisor import kernel

_children: set[int] = set()


def fork(main: Callable[[], object], keep: Iterable[int] | None = None) -> int:
    """Runs `main` in a child. With `keep`, the child holds no descriptor but those and the standard three."""
    parent, pid = os.getpid(), os.fork()
    if pid:
        _children.add(pid)
        return pid
    try:
        kernel.die_with_parent()
        if keep is not None:
            # `os.closerange` tries every number in turn on a Python that was built without close_range.
            for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {0, 1, 2, *keep}:  # noqa: PTH208
                with suppress(OSError):
                    os.close(descriptor)
        if os.getppid() == parent:
            main()
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def finish(pid: int) -> int:
    """Kills a child and gives its exit status, negative for a signal."""
    _children.discard(pid)
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def freeze_core_count() -> None:
    """Has `os` go on reporting the present cores, so that code does the same in a pinned sandbox."""
    cores, count = os.sched_getaffinity(0), os.cpu_count()
    # `process_cpu_count` asks the first. The C library does too, for the second, where it cannot read /sys.
    vars(os).update(sched_getaffinity=lambda pid: set(cores), cpu_count=lambda: count)


def keep_to_one_core(number: int, sandboxes: int) -> None:
    """Pins this process and its children, if the sandboxes divide evenly among the cores.

    Judge and student take turns, and waking the other on another core costs a batch a tenth of its time.
    """
    cores = sorted(os.sched_getaffinity(0))
    if sandboxes % len(cores) == 0:
        with suppress(OSError):
            for pid in (0, *_children):
                os.sched_setaffinity(pid, [cores[number % len(cores)]])


def reap_orphans() -> None:
    """Waits for the ended processes that a container's first one inherits. They count against its limit."""
    with suppress(ChildProcessError):
        while (
            ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        ) and ended.si_pid not in _children:
            os.waitpid(ended.si_pid, 0)

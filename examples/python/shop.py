"""Programs whose profiles are known by construction. Usage: shop.py MODE [NUMBER]

Each mode prints "ready", and ends by itself after ten minutes.
"""

import os
import signal
import sys
import threading
import time


def ready():
    print("ready", flush=True)


def spin(seconds):
    """Uses a fixed amount of CPU time, however busy the machine is."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        total = 0
        for number in range(300):
            total += number


class Cart:
    def __init__(self):
        spin(0.0050)  # the line of price


def render():
    sorted([0.0030], key=lambda seconds: spin(seconds))  # the line of render


def audit():
    yield spin(0.0020)  # the line of audit


def price():
    Cart()


def burn():
    """Spends 50%, 30% and 20% in price, render and audit, which each call in another way."""
    ready()
    while True:
        price()
        render()
        list(audit())


def nap():
    time.sleep(0.02)


def poll():
    while True:
        nap()


def größe_测试_𠮷(lock):
    lock.acquire()


def wait():
    """Has one thread that wakes often, and one that never does."""
    threading.Thread(target=poll, daemon=True).start()
    lock = threading.Lock()
    lock.acquire()
    ready()
    größe_测试_𠮷(lock)


def serve():
    """Has a worker and an acceptor without work, a thread that sleeps, and one that is stuck."""
    import socket
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(1)
    pool.submit(nap).result()
    for target in socket.create_server(("127.0.0.1", 0)).accept, poll:
        threading.Thread(target=target, daemon=True).start()
    ready()
    threading.Event().wait()


def descend(levels):
    if levels > 1:
        return descend(levels - 1)
    ready()
    while True:
        spin(1)


def deep(levels):
    sys.setrecursionlimit(levels + 100)
    descend(levels)


def pace(levels):
    """Works that many calls deep, and prints the time and the work done every 100 ms."""
    if levels > 1:
        return pace(levels - 1)
    ready()
    due = 0
    for done in range(1 << 60):
        sum(range(1000))
        if time.time() >= due:
            due = time.time() + 0.1
            print(time.time(), done, flush=True)


def work():
    spin(0.4)


def fork():
    """Works in a forked child, and ends."""
    ready()
    if os.fork() == 0:
        work()
        os._exit(0)
    os.wait()


def call_even(function):
    function()


def call_odd(function):
    function()


def replace():
    """Compiles and frees functions, so that each takes the addresses of the one before."""
    ready()
    for number in range(1 << 30):
        name, call = ("gen_1", call_odd) if number % 2 else ("gen_0", call_even)
        name += str(number)
        names = {"spin": spin}
        exec(f"def {name}(): spin(0.05)", names)
        call(names.pop(name))


signal.alarm(600)
globals()[sys.argv[1]](*map(int, sys.argv[2:]))

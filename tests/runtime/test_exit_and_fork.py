"""A program may end or fork while its other threads translate."""

import sys

from helpers import command

AT_EXIT = """
import threading
from convnmt_plugin import Translator

translator, working = Translator.load(threads=1), threading.Event()

def work():
    while True:
        translator.translate(["Le chat dort sur le lit."] * 24)
        working.set()

for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
working.wait()
print("done")
"""

# The import of each library waits in its middle until the main thread has begun to fork.
DURING_IMPORT = """
import faulthandler, os, sys, threading
from convnmt_plugin import Translator

translator, importing, forking = Translator.load(threads=1), threading.Event(), threading.Event()
os.register_at_fork(before=forking.set)

def hold(event, details):
    if event == "import" and details[0] in ("sacremoses.tokenize", "babel.core"):
        importing.set()
        forking.wait()

sys.addaudithook(hold)
for job, text in ((translator.source.pieces, "Il dit 中."), (translator.translate, "Elle pèse 1,5 kg.")):
    importing.clear()
    forking.clear()
    thread = threading.Thread(target=job, args=[text])
    thread.start()
    assert importing.wait(300)
    if not os.fork():
        faulthandler.dump_traceback_later(100, exit=True)
        os._exit(0 if job(text) else 1)
    print(os.wait()[1], flush=True)
    thread.join()
"""


def test_daemon_threads_may_be_translating_at_exit():
    assert command(sys.executable, "-c", AT_EXIT).stdout == "done\n"


def test_a_fork_during_the_first_call_of_another_thread_works():
    assert command(sys.executable, "-c", DURING_IMPORT).stdout == "0\n0\n"

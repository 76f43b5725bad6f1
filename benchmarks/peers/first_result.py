"""Run by a fresh environment's Python, on Linux: import one tool, rewrite one follow-up, and print what that took."""

import json
import re
import sys
import time
from importlib import import_module
from pathlib import Path

job = json.loads(sys.argv[1])
started = time.perf_counter()
tool = import_module(job["module"])
imported = time.perf_counter()
tool.follow_ups(job["model"], job["url"], **job["options"])(job["query"], job["history"])
answered = time.perf_counter()
# getrusage would report the parent's peak if that is higher, because it survives exec.
peak_kib = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
figures = {"import_ms": (imported - started) * 1e3, "first_ms": (answered - started) * 1e3}
print(json.dumps(figures | {"memory_mb": peak_kib * 1024 / 1e6}))

"""Runs a compiler's command line, and prints the processor time that it took."""

import resource
import subprocess
import sys

subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"seconds={usage.ru_utime + usage.ru_stime}")

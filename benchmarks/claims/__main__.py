import sys

from benchmarks.claims import BATCHES, run, score
from benchmarks.figures import show

for batch in sys.argv[1:] or BATCHES:
    trials = run(batch)
    print(*trials, sep="\n")
    show(score(batch, trials))

"""The time for one title in a loaded process: python -m benchmarks.one_title RUN_DIR TITLES.txt"""

import json
import statistics
import sys
import time
from pathlib import Path

from lexigraph import Classifier

if __name__ == "__main__":
    classifier, seconds = Classifier.load(sys.argv[1]), []
    for title in Path(sys.argv[2]).read_text().splitlines()[:300]:
        start = time.perf_counter()
        classifier.predict([title])
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"time/one": statistics.median(seconds)}))

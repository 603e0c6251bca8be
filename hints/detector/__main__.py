"""The detector's process: one JSON question a line in, one JSON reason a line out."""

import json
import sys


def main() -> None:
    try:
        from hints.detector.detect import InjectionDetector

        judge = InjectionDetector()
        for line in sys.stdin:
            print(json.dumps(judge.objection(**json.loads(line))), flush=True)
    except Exception as error:
        print(json.dumps({"broken": f"{type(error).__name__}: {error}"}), flush=True)


main()

import difflib
import sys


def main(scale: int) -> None:
    names = (f"customer number {i}" for i in range(300 * scale))
    similarities = [difflib.SequenceMatcher(None, name, "customer no. 42").ratio() for name in names]
    print(round(sum(similarities), 6))


main(int(sys.argv[1]))

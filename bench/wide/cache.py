import sys
from collections import OrderedDict


class Cache:
    def __init__(self, size: int) -> None:
        self.size = size
        self.entries: OrderedDict[str, int] = OrderedDict()

    def fetch(self, key: str) -> bool:
        if key in self.entries:
            self.entries.move_to_end(key)
            return True
        if len(self.entries) >= self.size:
            self.entries.popitem(last=False)
        self.entries[key] = len(key)
        return False


def main(scale: int) -> None:
    cache = Cache(2000 * scale)
    seed = 1
    hits = 0
    for _ in range(50000 * scale):
        seed = seed * 48271 % 2147483647
        if cache.fetch(f"page/{seed % (4000 * scale)}"):
            hits += 1
    print(hits)


main(int(sys.argv[1]))

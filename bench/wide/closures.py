import sys
from collections.abc import Callable

Step = Callable[[int], int]


def adder(amount: int) -> Step:
    return lambda x: x + amount


def compose(first: Step, second: Step) -> Step:
    return lambda x: second(first(x))


def fold(items: list[int], start: int, step: Callable[[int, int], int]) -> int:
    total = start
    for item in items:
        total = step(total, item)
    return total


def main(scale: int) -> None:
    total = 0
    for number in range(1000 * scale):
        transform = compose(adder(number), lambda x: x * 3)
        kept = [x for x in map(transform, range(100)) if x % 2 == 0]
        total += fold(kept, 0, lambda a, b: a + b)
    print(total)


main(int(sys.argv[1]))

import sys


def distance(left: str, right: str) -> int:
    table = [[i] + [0] * len(right) for i in range(len(left) + 1)]
    table[0] = list(range(len(right) + 1))
    for i, a in enumerate(left, 1):
        for j, b in enumerate(right, 1):
            cost = 0 if a == b else 1
            table[i][j] = min(table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + cost)
    return table[-1][-1]


def main(scale: int) -> None:
    print(sum(distance(f"refund for order {i}", f"order {i * 7} was refunded") for i in range(400 * scale)))


main(int(sys.argv[1]))

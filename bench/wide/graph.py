import sys
from collections import deque


def main(scale: int) -> None:
    count = 1 + 30000 * scale
    edges: list[list[int]] = [[] for _ in range(count)]
    for node in range(count):
        for step in [2, 3, 7]:
            edges[node].append((node * step + 1) % count)
        edges[node].append((node + 1) % count)
    distance = {0: 0}
    queue = deque([0])
    while queue:
        node = queue.popleft()
        for following in edges[node]:
            if following not in distance:
                distance[following] = distance[node] + 1
                queue.append(following)
    print(len(distance), max(distance.values()))


main(int(sys.argv[1]))

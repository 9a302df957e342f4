import sys
from typing import Any


def main(scale: int) -> None:
    people: list[dict[str, Any]] = []
    seed = 1
    for _ in range(20000 * scale):
        seed = seed * 48271 % 2147483647
        people.append({"name": f"name{seed % 100000}", "team": f"team{seed % 17}", "score": seed % 1000})
    by_name = sorted(people, key=lambda person: person["name"])
    by_score = sorted(people, key=lambda person: person["score"], reverse=True)
    ranked = sorted(people, key=lambda person: (person["team"], -person["score"], person["name"]))
    for order in [by_name, by_score, ranked]:
        print(", ".join(person["name"] for person in order[:3]))


main(int(sys.argv[1]))

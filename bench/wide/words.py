import sys


def main(scale: int) -> None:
    sentences = [
        f"The Parcel{i % 700} was late, and the courier{i % 41} said: it is (probably) lost."
        for i in range(10000 * scale)
    ]
    counts: dict[str, int] = {}
    longest = 0
    for line in "\n".join(sentences).splitlines():
        for token in line.split():
            word = token.strip(".,:()").lower()
            if word in ["the", "and", "it", "is"] or word.startswith("was"):
                continue
            counts[word] = counts.get(word, 0) + 1
            longest = max(longest, len(word))
    print(len(counts), longest, counts.get("lost", 0))


main(int(sys.argv[1]))

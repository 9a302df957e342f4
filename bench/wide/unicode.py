import sys


def main(scale: int) -> None:
    text = "Größe naïve 東京 café, déjà vu. " * (6000 * scale)
    pairs: dict[str, int] = {}
    i = 0
    start = 0
    longest = ""
    while i < len(text):
        if text[i] == " ":
            word = text[start:i]
            if len(word) > len(longest):
                longest = word
            pairs[word[:2]] = pairs.get(word[:2], 0) + 1
            start = i + 1
        i += 1
    letters = sum(character.isalpha() for character in text)
    print(len(pairs), longest, letters, text[::-1][:8].upper())


main(int(sys.argv[1]))

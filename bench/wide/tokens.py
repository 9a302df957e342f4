import sys


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.tokens: list[tuple[str, str]] = []

    def peek(self) -> str:
        return self.text[self.at] if self.at < len(self.text) else ""

    def advance(self) -> str:
        self.at += 1
        return self.text[self.at - 1]

    def scan(self) -> None:
        while self.peek() != "":
            first = self.advance()
            if first.isspace():
                continue
            if first in "+-*/()=":
                self.tokens.append(("operator", first))
                continue
            word = first
            while self.peek().isalnum():
                word += self.advance()
            self.tokens.append(("number" if first.isdigit() else "name", word))


def main(scale: int) -> None:
    scanner = Scanner("total = (price * 12 + shipping) / count2 - 305\n" * (3000 * scale))
    scanner.scan()
    kinds: dict[str, list[str]] = {}
    for kind, text in scanner.tokens:
        kinds.setdefault(kind, []).append(text)
    for kind, texts in kinds.items():
        print(kind, len(texts), len(set(texts)))


main(int(sys.argv[1]))

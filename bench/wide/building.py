import sys


def main(scale: int) -> None:
    log = []
    seen = []
    for i in range(20000 * scale):
        log.append(f"step {i}\n")
        seen.append(i)

    text = []
    lines = []
    sections: dict[str, list[str]] = {"odd": [], "even": []}
    state: dict[str, list[int]] = {"history": []}
    numbers = []
    for i in range(20000 * scale):
        line = f"line {i}"
        text.append(line)
        lines.append(line)
        sections["even" if i % 2 == 0 else "odd"].append(line)
        state["history"].append(i)
        numbers.append(i)
    sizes = ["".join(log), seen, "".join(text), lines, "".join(sections["odd"]), state["history"], numbers]
    print(*map(len, sizes))


main(int(sys.argv[1]))

import re
import sys


def main(scale: int) -> None:
    methods = ["GET", "POST", "PUT"]
    failures = 0
    size = 0
    for i in range(10000 * scale):
        request = f"{methods[i % 3]} /orders/{i} {200 + i % 4 * 100}"
        line = f"10.0.{i % 256}.{i % 97} user{i % 50}@example.org {request}"
        for _, method, _, status in re.findall(r"^(\d+\.\d+\.\d+\.\d+) \S+ (\w+) (\S+) (\d{3})$", line):
            if int(status) >= 400 and method != "GET":
                failures += 1
        size += len(re.sub(r"[\w.]+@([\w.]+)", r"***@\1", line))
    print(failures, size)


main(int(sys.argv[1]))

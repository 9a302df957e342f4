import sys
from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Number:
    value: int


@dataclass(slots=True)
class Negate:
    inner: "Expr"


@dataclass(slots=True)
class Add:
    left: "Expr"
    right: "Expr"


@dataclass(slots=True)
class Multiply:
    left: "Expr"
    right: "Expr"


Expr = Number | Negate | Add | Multiply


def build(depth: int) -> Expr:
    if depth == 0:
        return Number(3)
    match depth % 3:
        case 0:
            return Negate(build(depth - 1))
        case 1:
            return Add(build(depth - 1), build(depth - 1))
        case _:
            return Multiply(build(depth - 1), Number(depth))


def evaluate(expr: Expr) -> int:
    match expr:
        case Number(n):
            return n
        case Negate(inner):
            return -evaluate(inner)
        case Add(left, right):
            return evaluate(left) + evaluate(right)
        case Multiply(left, right):
            return evaluate(left) * evaluate(right) % 1009


def cost(event: Any) -> Any:
    match event:
        case {"kind": "click", "at": (x, y)}:
            return x + y
        case {"kind": "key", "key": "enter" | "tab"}:
            return 2
        case {"kind": "scroll", "by": by} if by > 5:
            return by
        case _:
            return 1


def main(scale: int) -> None:
    events = [
        {"kind": "click", "at": (3, 4)},
        {"kind": "key", "key": "tab"},
        {"kind": "scroll", "by": 9},
        {"kind": "idle"},
    ]
    total = 0
    for _ in range(500 * scale):
        total += evaluate(build(12))
        for event in events * 20:
            total += cost(event)
    print(total)


main(int(sys.argv[1]))

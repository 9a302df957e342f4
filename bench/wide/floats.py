import sys
from dataclasses import dataclass


@dataclass(slots=True)
class Body:
    x: float
    y: float
    vx: float
    vy: float
    mass: float


def main(scale: int) -> None:
    bodies = [Body(i * 1.5, i * i / 4, 0.0, i / 10, 1.0 + i) for i in range(6)]
    travelled = 0.0
    for _ in range(4000 * scale):
        for body in bodies:
            for other in bodies:
                if body is other:
                    continue
                dx = other.x - body.x
                dy = other.y - body.y
                pull = other.mass / (dx * dx + dy * dy + 0.5) ** 1.5
                body.vx += dx * pull * 0.01
                body.vy += dy * pull * 0.01
        for body in bodies:
            body.x += body.vx * 0.01
            body.y += body.vy * 0.01
            travelled += round(abs(body.vx), 3)
    print(bodies[0].x, travelled)


main(int(sys.argv[1]))

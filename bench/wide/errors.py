import sys


def checked(amount: int) -> int:
    if amount > 80:
        raise ValueError(f"{amount} is too much")
    return amount


def main(scale: int) -> None:
    prices = {"apple": 3, "pear": 4}
    fruits = ["apple", "pear", "quince"]
    total = 0
    refused = 0
    for i in range(60000 * scale):
        text = "n/a" if i % 4 == 0 else str(i % 100)
        try:
            total += checked(int(text)) * prices[fruits[i % 3]]
        except ValueError:
            refused += 1
        except KeyError:
            refused += 2
    print(total, refused)


main(int(sys.argv[1]))

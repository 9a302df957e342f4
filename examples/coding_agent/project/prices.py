def discounted(cents: int, percent: int) -> int:
    """The price once `percent` is taken off, rounded down to a cent."""
    return cents * percent // 100

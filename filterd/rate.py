"""A rate as people write it: 0.001 or 0.1%."""


class Rate(float):
    @classmethod
    def parse(cls, text: str) -> Rate:
        number, percent, rest = text.strip().partition("%")
        try:
            rate = cls(float(number + rest) / (100 if percent else 1))
        except ValueError:
            rate = cls("nan")
        if not 0 <= rate < 0.5:
            raise ValueError("expected a rate under a half, such as 0.001 or 0.1%")
        return rate


# The share of good mail that may be flagged.
DEFAULT_BUDGET = Rate(0.001)

"""The stock stories of fraud. The phrases that tell them are written out in phrases.py."""

import re

from filterd.model.signals.clues import Clues, Rules

_FORTUNE = re.compile(
    r"[$€£](?: ?\d{1,3}(?:[,.]\d{3}){2}| ?[\d.,]{1,6} ?million)"
    r"|million (?:u\.?s|united|dollar|euro|pound)"
)
_GREETED_BY_ADDRESS = re.compile(
    r"\b(?:dear|hello|hi|hallo|olá|hola|bonjour|prezado\S{0,3}),? [\w.+-]{1,64}@", re.IGNORECASE
)


def advance_fee_story(clues: Clues) -> bool:
    """It speaks of heirs, barristers or funds that wait to be moved."""
    return "advance fee" in clues.topics


def stranger_writes(clues: Clues) -> bool:
    """It opens as a begging letter or a proposal from a stranger does."""
    return "stranger" in clues.topics


def deal_proposed(clues: Clues) -> bool:
    """It offers a share or a loan, or wants personal details or a private reply."""
    return "deal" in clues.topics


def prize_offered(clues: Clues) -> bool:
    """The reader has won, or has something to claim."""
    return "prize" in clues.topics


def account_threatened(clues: Clues) -> bool:
    """An account, a parcel or files are said to be blocked or about to be lost."""
    return "threat" in clues.topics


def vice_for_sale(clues: Clues) -> bool:
    """It sells pills, miracle cures, gambling, dates or easy money."""
    return "vice" in clues.topics


def asks_for_coins(clues: Clues) -> bool:
    """It wants a cryptocurrency wallet opened, or a ransom paid into one."""
    return "coins" in clues.topics


def fortune_named(clues: Clues) -> bool:
    """It names a sum in the millions."""
    text = f"{clues.subject} {clues.opening}"
    return ("illion" in text or "ILLION" in text or "000" in text) and bool(
        _FORTUNE.search(text.lower())
    )


def presses_reader(clues: Clues) -> bool:
    """It demands haste or account details, as true notices also do."""
    return "pressure" in clues.topics


def greeting_without_name(clues: Clues) -> bool:
    """The sender does not know the reader's name."""
    start = clues.opening[:300]
    return "nameless" in clues.topics or ("@" in start and bool(_GREETED_BY_ADDRESS.search(start)))


STRONG: Rules = (
    advance_fee_story,
    stranger_writes,
    deal_proposed,
    prize_offered,
    account_threatened,
    vice_for_sale,
    asks_for_coins,
)
WEAK: Rules = fortune_named, presses_reader, greeting_without_name

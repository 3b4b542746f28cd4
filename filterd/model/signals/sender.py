"""Who the message says it is from. A missing or blank From shows nothing."""

import re

from filterd.model.signals.clues import Address, Clues, Rules
from filterd.model.signals.domains import CHEAP_ENDINGS, FREE_MAIL, is_free_hosting, looks_random

_HOST_NAME = re.compile(r"(?:[\w-]++\.)+(?:[^\W\d_]{2,}+|xn--[\w-]++)")
_QUOTED = re.compile(rb'"(?:[^"\\]|\\.)*"?|\([^()]*+\)')
_SHOWN_HOST = re.compile(r"@([\w.-]+\.[a-z]{2,})")
_ODD_NAME = re.compile(r"!|\$\d|[^\W_]_[^\W_]+_|^[_*#~.-]|[\u2600-\u27bf\U0001f300-\U0001faff]")
_NOTICE_WORDS = frozenset(
    "administrator alert alerta antivirus attention aviso bonus casino claim confirmation"
    " congratulations expired failed final helpdesk mailbox notice reward rewards storage urgent"
    " verification warning webmail winner".split()
)
_OFFICE_WORDS = frozenset(
    "admin banco bank billing customer delivery department dept express helpdesk invoice noreply"
    " notification security service support".split()
)
# Much-imitated firms whose names are not also everyday words or names of people.
_BRANDS = frozenset(
    "adac adobe airbnb aliexpress amazon barclays binance bradesco caixa citibank coinbase"
    " commerzbank correios correos costco decathlon dhl docusign dpd dropbox ebay facebook fedex"
    " gmail hsbc icloud ikea instagram irs itau kaufland kucoin ledger lidl linkedin lowes"
    " mastercard mcafee metamask microsoft natwest netflix paypal postbank postnl rabobank"
    " santander sharepoint sparkasse spotify trezor ups usps volksbank walgreens walmart"
    " wetransfer whatsapp".split()
)
_PARENT_FIRMS = {"gmail": "google", "icloud": "apple", "sharepoint": "microsoft"}


def sender_domain_random(clues: Clues) -> bool:
    """Throwaway domains are named by a program."""
    sender = clues.sender
    return sender is not None and any(map(looks_random, sender.host.name.split(".")))


def sender_domain_cheap(clues: Clues) -> bool:
    """The domain has an ending sold for next to nothing, or is a hosting service's default."""
    sender = clues.sender
    if not sender or sender.is_server:
        return False
    return sender.host.ending in CHEAP_ENDINGS or is_free_hosting(sender.host)


def sender_domain_invalid(clues: Clues) -> bool:
    """No reply could reach this address. A server's own accounts often use its short name."""
    sender = clues.sender
    if not sender or sender.is_server:
        return False
    return not _HOST_NAME.fullmatch(sender.host.name)


def sender_imitates_brand(clues: Clues) -> bool:
    """The name is a well-known firm's, and the domain is not."""
    sender = clues.sender
    if not sender or sender.is_server or _is_relayed(sender):
        return False
    brands = _BRANDS.intersection(sender.name_words)
    owner = sender.host.owner
    return bool(brands) and not any(
        brand in owner or _PARENT_FIRMS.get(brand, brand) in owner for brand in brands
    )


def sender_list_malformed(clues: Clues) -> bool:
    """From is a list that starts with no address, so that checks and people read different ones."""
    if b"," not in (field := clues.message.headers.get(b"from")):
        return False
    first, _, rest = _QUOTED.sub(b"", field).partition(b",")
    return b"@" not in first and b"@" in rest


def replies_to_free_mail(clues: Clues) -> bool:
    """Replies go to another, free mailbox, which outlives the account that sent this."""
    sender, reply_to = clues.sender, clues.reply_to
    if not sender or not reply_to or reply_to.host.owner not in FREE_MAIL or _is_relayed(sender):
        return False
    return (sender.mailbox, sender.host) != (reply_to.mailbox, reply_to.host)


def office_at_free_mail(clues: Clues) -> bool:
    """A bank or a help desk does not write from a free mailbox."""
    sender = clues.sender
    if not sender or sender.is_server or sender.host.owner not in FREE_MAIL:
        return False
    return not _OFFICE_WORDS.isdisjoint(sender.name_words)


def sender_name_is_headline(clues: Clues) -> bool:
    """The name is a slogan or an alarm, and not that of the domain's owner."""
    sender = clues.sender
    if not sender or sender.is_server:
        return False
    words = sender.name_words
    is_headline = bool(_ODD_NAME.search(sender.name) or _NOTICE_WORDS.intersection(words))
    return is_headline and not any(word in sender.host.owner for word in words)


def sender_name_unrelated(clues: Clues) -> bool:
    """The name, the address and the links belong to three different parties."""
    sender = clues.sender
    if not sender or not clues.links_lead_away or _is_relayed(sender):
        return False
    words, address = sender.name_words, f"{sender.mailbox}@{sender.host.name}"
    is_named = any(word[:4] in address for word in words) or sender.host.owner in "".join(words)
    return bool(words) and not is_named and sender.host.owner not in FREE_MAIL


def sender_mailbox_random(clues: Clues) -> bool:
    """The part before the @ was drawn by a program."""
    return clues.sender is not None and looks_random(clues.sender.mailbox)


def sender_name_shows_other_address(clues: Clues) -> bool:
    """The name holds an address in another domain, and many clients show only the name."""
    sender = clues.sender
    shown = sender and _SHOWN_HOST.search(sender.name.lower())
    return bool(sender and shown and sender.host.owner not in shown[1])


def _is_relayed(sender: Address) -> bool:
    """Lists put their own address under the author's name, and the author's in Reply-To."""
    return " via " in sender.name


STRONG: Rules = (
    sender_domain_random,
    sender_domain_cheap,
    sender_domain_invalid,
    sender_imitates_brand,
    sender_list_malformed,
    replies_to_free_mail,
    office_at_free_mail,
)
WEAK: Rules = (
    sender_name_is_headline,
    sender_name_unrelated,
    sender_mailbox_random,
    sender_name_shows_other_address,
)

"""Host names, and the kinds of them that anyone can have for little or nothing."""

import re
from functools import lru_cache

from msgspec import Struct

# These stand in for the Public Suffix List under two-letter endings, as in example.co.uk.
_SECOND_LEVELS = frozenset("ac biz co com edu go gob gouv gov ltd my ne net or org sa web".split())

CHEAP_ENDINGS = frozenset(
    "autos beauty best bid biz biz.id boats bond buzz cam cf cfd click club cyou date download"
    " faith fun ga gdn gq hair homes icu lat life live loan lol makeup men ml mom monster"
    " motorcycles my.id online party pics pw quest racing rest review sa.com sbs shop site skin"
    " space store stream su tk top trade uno vip web.id website win work world xyz yachts".split()
)
FREE_MAIL = frozenset(
    "126 163 aol gmail gmx googlemail hotmail icloud inbox libero live mail msn naver outlook"
    " proton protonmail qq rambler rediffmail seznam tutanota yahoo yandex ymail zohomail".split()
)
SHORTENERS = frozenset(
    "bit.do bit.ly clck.ru cutt.ly goo.gl goo.su is.gd ow.ly qrco.de rb.gy rebrand.ly s.id"
    " shorturl.at t.co t.ly tiny.cc tinyurl.com u.to v.gd".split()
)
# Mailing services that rewrite links, and sites that good mail of any sender points to.
COMMON_LINK_OWNERS = frozenset(
    "acemlna aka apple awstrack aweber beehiiv brevo cmail19 cmail20 constantcontact"
    " convertkit-mail createsend1 customeriomail emltrk exacttarget exct facebook github"
    " govdelivery hubspotlinks instagram intercom-clicks klclick klclick1 linkedin"
    " list-manage mailchi mailchimp mailgun mailjet mandrillapp microsoft mjt mlsend"
    " office365 outlook pardot postmarkapp pstmrk rs6 sendgrid sendibm1 sendibt2 sendibt3"
    " sparkpostmail spgo substack twitter urldefense x youtube zoom".split()
)
_FREE_HOSTING = frozenset(
    "000webhostapp.com appspot.com azurewebsites.net backblazeb2.com blogspot.com"
    " cloudflare-ipfs.com cloudfunctions.net core.windows.net ddns.net"
    " digitaloceanspaces.com duckdns.org dweb.link firebaseapp.com"
    " firebasestorage.googleapis.com glitch.me herokuapp.com ipfs.io linodeobjects.com"
    " netlify.app ngrok.io on.aws onmicrosoft.com onrender.com page.link pages.dev r2.dev"
    " run.app s3.amazonaws.com script.google.com storage.googleapis.com telegra.ph"
    " trycloudflare.com vercel.app web.app weebly.com wixsite.com workers.dev".split()
)
_LONGEST_NAME = 253
_LONGEST_LABEL = 63
_MIXED_WITH_DIGITS = re.compile(r"(?:[a-z]{1,4}\d{1,4}){3}")
# Without h and y, whose runs are everyday German, Polish and Welsh.
_CONSONANT_RUN = re.compile(r"(?=[bcdfgjklmnpqrstvwxz]{5})")
_RARE_PAIR = re.compile(
    r"(?=q[a-tv-z]|[bcdfghkmpqtvwxz]j|j[b-df-hj-np-tv-z]|[bcdfghjkmpvwxz]q|[bcdfghjkpqvwz]x"
    r"|[bfghjkmpqvwx]z|v[bcdfghkmnptw]|[cfghkpwz]v|[fpvz]w|x[bdgknrw]|z[cdfgkmnpr]|f[bdghkmnp])"
)


class Host(Struct, frozen=True):
    """In mail.example.co.uk the owner is `example` and the ending is `co.uk`."""

    name: str
    owner: str
    ending: str
    domain: str


def read_host(name: str) -> Host:
    name = name[-_LONGEST_NAME:].lower().rstrip(".,;)]")
    labels = name.rsplit(".", 3)
    if len(labels) == 1:
        owner, ending = name, ""
    elif len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS:
        owner, ending = labels[-3], f"{labels[-2]}.{labels[-1]}"
    else:
        owner, ending = labels[-2:]
    return Host(name, owner, ending, f"{owner}.{ending}")


def are_related(one: Host, other: Host) -> bool:
    """Firms send from a variant of their name, such as examplemail.com for example.com."""
    shorter, longer = one.owner, other.owner
    if len(shorter) > len(longer):
        shorter, longer = longer, shorter
    return shorter == longer or (len(shorter) >= 4 and shorter in longer)


def is_free_hosting(host: Host) -> bool:
    return host.domain in _FREE_HOSTING or ".".join(host.name.split(".")[-3:]) in _FREE_HOSTING


def looks_random(label: str) -> bool:
    """Whether a machine drew the letters. Short names are spared, as most are initials."""
    return len(label) >= 7 and not label.startswith("xn--") and _is_odd(label[:_LONGEST_LABEL])


@lru_cache(1024)
def _is_odd(label: str) -> bool:
    oddities = len(_RARE_PAIR.findall(label)) + len(_CONSONANT_RUN.findall(label))
    return oddities >= 2 or _MIXED_WITH_DIGITS.search(label) is not None

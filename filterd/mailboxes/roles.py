"""What a folder is for, going by the names that mail programs give it in many languages."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase


class Role(StrEnum):
    GOOD = "good"
    JUNK = "junk"
    TRASH = "trash"
    DRAFTS = "drafts"
    # Never seen coming in, and it would teach that mail from our own addresses is good.
    SENT = "sent"
    OTHER = "not received mail"
    UNCLEAR = "unclear"
    SKIPPED = "skipped"


_NAMES = {
    Role.GOOD: """inbox, ham, good, not spam, no spam, nospam, notspam, non spam, nonspam, not junk,
        notjunk, learn ham, learnham, learn as ham, train ham, false positives, kein spam""",
    Role.JUNK: """junk, spam, spams, junk e mail, junk email, junk mail, junkmail, bulk, bulk mail,
        bulk e mail, bulk email, indésirable, ongewenste berichten, correu brossa, neželjena pošta,
        spam mail, learn spam, learnspam, learn as spam, train spam, missed spam, confirmed spam,
        caughtspam, spamverdacht, unerwünscht, courrier indésirable, indésirables, pourriel,
        pourriels, éléments indésirables, correo no deseado, no deseado, correo basura,
        posta indesiderata, indesiderata, lixo eletrônico, lixo electrónico, e mail de lixo,
        ongewenste e mail, ongewenst, skräppost, søppelpost, uønsket e post, uønsket mail,
        uønsket post, roskaposti, wiadomości śmieci, niechciane, nevyžádaná pošta,
        nevyžiadaná pošta, levélszemét, e mail nedorit, önemsiz e posta, gereksiz, istenmeyen,
        ανεπιθύμητα, ανεπιθύμητη αλληλογραφία, спам, нежелательная почта, небажана пошта,
        דואר זבל, البريد العشوائي, 迷惑メール, 垃圾邮件, 垃圾郵件, 스팸, 스팸함,
        스팸메일함, 정크 메일""",
    Role.TRASH: """trash, bin, deleted, deleted items, deleted messages, wastebasket, expunged,
        deleted mail, recycle bin, elementi eliminati, paperera, smeće,
        papierkorb, gelöscht, gelöschte elemente, gelöschte objekte, corbeille,
        éléments supprimés, papelera, elementos eliminados, cestino, posta eliminata, lixeira,
        lixo, itens excluídos, itens eliminados, prullenbak, prullenmand, verwijderde items,
        papperskorg, papperskorgen, borttaget, papirkurv, slettet post, slettede elementer,
        roskakori, poistetut, kosz, elementy usunięte, koš, odstraněná pošta, kuka,
        törölt elemek, çöp kutusu, silinmiş öğeler, корзина, удаленные, кошик, ゴミ箱, ごみ箱,
        削除済みアイテム, 已删除, 已删除邮件, 垃圾桶, 废件箱, 휴지통, 지운 편지함""",
    Role.DRAFTS: """drafts, draft, templates, postponed, postponed msgs, entwürfe, vorlagen,
        brouillons, borradores, bozze, rascunhos, concepten, utkast, kladder, luonnokset,
        kopie robocze, wersje robocze, szkice, koncepty, piszkozatok, taslaklar, черновики,
        чернетки, 下書き, 草稿, 草稿箱, 임시 보관함""",
    Role.SENT: """sent, sent items, sent mail, sent messages, outbox, unsent messages, gesendet,
        gesendete elemente, gesendete objekte, postausgang, envoyés, éléments envoyés,
        messages envoyés, enviados, enviadas, elementos enviados, itens enviados, inviata,
        inviati, posta inviata, verzonden, verzonden items, skickat, sendt, sendt post,
        sendte elementer, lähetetyt, wysłane, elementy wysłane, odeslané, odeslaná pošta,
        elküldött elemek, gönderilmiş öğeler, отправленные, надіслані, 送信済み, 送信済みアイテム,
        已发送, 已发送邮件, 寄件備份, 보낸 편지함""",
    Role.OTHER: """notes, calendar, contacts, tasks, journal, chats, sync issues, rss feeds, sieve,
        all mail""",
}
# "Spam reports" or "Maybe junk" could hold either kind, and a wrong guess spoils a model.
_HINT_OF_SPAM = re.compile(r"spam|junk|quarant|phish|virus")
_MONTH = re.compile(r" (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)$")


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold())
    unaccented = "".join(char for char in letters if not unicodedata.combining(char))
    # Without numbers or a month, as in Sent-1, Spam 2025 or sent-mail-jan-2026.
    return _MONTH.sub("", " ".join(re.findall(r"[^\W\d_]+", unaccented)))


_ROLES = {_plain(name): role for role, names in _NAMES.items() for name in names.split(",")}


def role_of_name(name: str) -> Role | None:
    plain = _plain(name)
    return _ROLES.get(plain) or (Role.UNCLEAR if _HINT_OF_SPAM.search(plain) else None)


def role_of_path(roles: Sequence[Role | None]) -> Role:
    """From the top folder down. All below Trash is trash; otherwise the nearest name decides."""
    known = [role for role in roles if role]
    return Role.TRASH if Role.TRASH in known else known[-1] if known else Role.GOOD


@dataclass(frozen=True)
class Overrides:
    """The operator's word on folders: patterns for a name such as `Lists/*`, or `user:name`."""

    junk: tuple[str, ...] = ()
    good: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()

    def role(self, user: str, name: str) -> Role | None:
        given = {Role.SKIPPED: self.skip, Role.JUNK: self.junk, Role.GOOD: self.good}
        for role, patterns in given.items():
            if any(matches(pattern, user, name) for pattern in patterns):
                return role
        return None


def matches(pattern: str, user: str, name: str) -> bool:
    pattern = pattern.casefold().replace("[", "[[]")  # As in [Gmail]/Spam.
    return any(fnmatchcase(text.casefold(), pattern) for text in (name, f"{user}:{name}"))

"""Stock phrases of fraud, by topic. They are written out, not learnt, and none has a weight.

Topics have English first, and most then some German, Dutch, French, Spanish and Portuguese.
"""

import string

_TOPICS = {
    "advance fee": """next of kin, barrister, dear beneficiary, the beneficiary,
        attn beneficiary, attention beneficiary, your fund, inheritance fund, your inheritance,
        late husband, late client, deceased client, deceased customer, atm card, atm visa,
        consignment box, compensation fund, your compensation, unclaimed, western union,
        money gram, moneygram, the sum of, total sum, diplomatic agent, scam victims,
        fund beneficiary, dormant account, international monetary fund, compensation payment,
        overdue fund, inheritance claim, same surname, same last name, late father, donation of,
        grant sum, verstorbenen mandanten, verstorbener ehemann, spende von, défunt mari,
        difunto esposo""",
    "stranger": """dear friend, hello friend, hello dear, dear beloved, dearest one, my dear,
        greetings to you, i am mr, i am mrs, my name is mr, my name is mrs, business proposal,
        business proposition, as a surprise, your urgent, strictly confidential, mutual benefit,
        compliments of the, utmost confidentiality, i am dr, attention dear, attn dear,
        attention friend, with due respect, business offer, geschäftsvorschlag, lieber freund,
        cher ami, querido amigo""",
    "deal": """your full name, your full names, your occupation, your home address,
        marital status, private email, private e mail, foreign partner, foreign account,
        in your country, to your country, lucrative, viable project, investment proposal,
        loan offer, for your cooperation, reply for more details, get back to me for,
        give you more details, kindly reply, kindly respond, kindly get back,
        your urgent response, 100 risk free""",
    "prize": """you have won, you ve won, you have been selected, you ve been selected,
        you have been chosen, you ve been chosen, claim your reward, claim your prize,
        claim your free, claim your bonus, claim now, lucky winner, you are a winner, lottery,
        exclusive reward, you are our winner, chosen to receive, selected to receive,
        your prize, claim your gift, we have a surprise, loyalty program for free, ihr gewinn,
        ihren preis, wir gratulieren, sie haben gewonnen, sie wurden ausgewählt,
        du wurdest ausgewählt, je hebt gewonnen, u bent geselecteerd, vous avez gagné,
        vous avez été sélectionné, has ganado, ha sido seleccionado, você ganhou,
        você foi selecionado, resgate agora, resgatar agora, resgate seus""",
    "threat": """account has been blocked, account has been locked, account has been suspended,
        account has been limited, account has been restricted, account is locked,
        account is suspended, account is on hold, account will be suspended,
        account will be blocked, account will be closed, account will be locked,
        blocked your account, suspended your account, temporarily suspended, account suspension,
        avoid suspension, permanently suspended, photos and videos will, files will be deleted,
        storage is full, mailbox will be, account will be deactivated, account will be disabled,
        password expires today, pending messages, pending emails, same password,
        subscription has expired, device is infected, package is on hold,
        unable to deliver your package, customs fee, unpaid toll, unable to deliver your parcel,
        schedule a new delivery, delivery is suspended, pending delivery, shipment is pending,
        waiting for delivery, import duties, paket konnte nicht, colis est en attente,
        paquete retenido, konto wurde gesperrt, konto gesperrt, vorübergehend gesperrt,
        zollgebühren, is geblokkeerd, compte suspendu, a été suspendu, sera suspendu,
        cuenta suspendida, cuenta bloqueada, ha sido suspendida, conta bloqueada,
        será bloqueada, será suspensa, evite o bloqueio, evitar o bloqueio, encomenda retida,
        alfândega""",
    "vice": """viagra, cialis, levitra, erectile, erection, erections, penis, no prescription,
        online pharmacy, weight loss, lose weight, belly fat, keto gummies, cbd gummies,
        big pharma, simple trick, weird trick, free spins, online casino, no deposit,
        welcome bonus, hot singles, horny, sexy, porn, hookup, replica watches, make money,
        extra income, financial freedom, be your own boss, freispiele, abnehmen, potenzmittel,
        gratis spins, tours gratuits, giros gratis, rodadas grátis""",
    "coins": """bitcoin wallet, bitcoin address, btc wallet, btc address, in bitcoin,
        in bitcoins, connect your wallet, verify your wallet, update your wallet,
        recovery phrase, seed phrase, airdrop, claim your tokens, claim tokens, usdt""",
    "pressure": """verify your account, verify your identity, confirm your identity,
        validate your account, update your payment, update your billing, update your account,
        confirm your details, confirm your information, unusual sign, unusual activity,
        daten aktualisieren, daten bestätigen, identität bestätigen, gegevens bijwerken,
        vos informations, verifique su cuenta, actualice sus datos, atualize seus dados,
        confirme seus dados, regularize, urgent, urgently, act now, immediate action,
        final notice, final warning, last warning, action required, expires today, dringend,
        letzte mahnung, letzte warnung, laatste waarschuwing, dernier avis, urgente,
        último aviso, expiram hoje, expira hoje, expirando""",
    "nameless": """dear customer, dear user, dear member, dear client, dear valued, dear sir,
        dear account, dear email, dear winner, sehr geehrter kunde, lieber kunde, beste klant,
        geachte klant, cher client, estimado cliente, estimado usuario, prezado cliente,
        prezado a cliente, caro cliente""",
}
_SEPARATORS = (string.punctuation + string.whitespace).encode()
_AS_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


def _words(text: str) -> list[bytes]:
    plain = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", " ")
    return plain.encode(errors="replace").translate(_AS_SPACES).split()


def _by_longest_word() -> dict[bytes, list[tuple[frozenset[bytes], bytes, str]]]:
    index: dict[bytes, list[tuple[frozenset[bytes], bytes, str]]] = {}
    for topic, phrases in _TOPICS.items():
        for words in map(_words, phrases.split(",")):
            entry = frozenset(words), _line(words), topic
            index.setdefault(max(words, key=len), []).append(entry)
    return index


def _line(words: list[bytes]) -> bytes:
    return b" %s " % b" ".join(words)


# A phrase is sought only if all its words are there: one regex of them all is far slower.
_PHRASES = _by_longest_word()
_KEY_WORDS = frozenset(_PHRASES)
_ALL_WORDS = frozenset().union(*[entry[0] for entries in _PHRASES.values() for entry in entries])


def topics_in(text: str) -> set[str]:
    words = _words(text)
    known = _ALL_WORDS.intersection(words)
    likely = [entry for key in known & _KEY_WORDS for entry in _PHRASES[key] if entry[0] <= known]
    line = _line(words) if likely else b""
    return {topic for _, phrase, topic in likely if phrase in line}

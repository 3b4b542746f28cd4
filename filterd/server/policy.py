"""From the settings to what is done with mail for given recipients."""

from collections.abc import Sequence
from dataclasses import replace

from filterd.errors import FilterdError
from filterd.policy.domains import Domain
from filterd.policy.names import domains_of, plain
from filterd.policy.rules import Lists, Rules
from filterd.protocols.filtering import Actions
from filterd.server.settings import Settings


class Policy:
    def __init__(self, settings: Settings) -> None:
        domains = settings.domains.by_name if settings.domains else {}
        self._general = _actions(settings, Domain())
        self._by_domain = {name: _actions(settings, domain) for name, domain in domains.items()}

    @property
    def refuses(self) -> bool:
        return any(found.refuse_above for found in (self._general, *self._by_domain.values()))

    def actions(self, recipients: Sequence[str]) -> Actions:
        """Where the recipients' policies differ, an action is taken only if all ask for it."""
        if not (self._by_domain and recipients):
            return self._general
        each = list({id(found): found for found in map(self._actions_for, recipients)}.values())
        scores = [found.refuse_above or 0 for found in each]
        return replace(
            each[0],
            refuse_above=max(scores) if all(scores) else None,
            tag_subject=each[0].tag_subject if all(found.tag_subject for found in each) else None,
            rules=tuple(rules for found in each for rules in found.rules),
        )

    def _actions_for(self, recipient: str) -> Actions:
        names = [name for name in domains_of(plain(recipient)) if name in self._by_domain]
        return self._by_domain[names[0]] if names else self._general


def _actions(settings: Settings, domain: Domain) -> Actions:
    lists = [Lists(at.allow, at.block) for at in (domain, settings) if at.allow or at.block]
    if any(found.allow for found in lists) and not settings.trusted_authserv_id:
        raise FilterdError(
            "anyone can forge a sender, so allow needs a DKIM or DMARC verifier before filterd."
            " Name it in trusted_authserv_id."
        )
    threshold = domain.threshold or settings.threshold
    score = settings.refuse_above if domain.refuse_above is None else domain.refuse_above
    tag = settings.tag_subject if domain.tag_subject is None else domain.tag_subject
    return Actions(
        refuse_above=score or None,
        tag_subject=tag if isinstance(tag, str) else None,
        shadow=settings.shadow,
        rules=(Rules(threshold, tuple(lists), settings.trusted_authserv_id),),
    )

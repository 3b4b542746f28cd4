"""Open a connection to the next server: PROXY, greeting, STARTTLS, XCLIENT and EHLO, in turn."""

from filterd.protocols.smtp.extensions import offered_extensions, parse_extensions
from filterd.protocols.smtp.options import SIGNATURE, ProxyOptions
from filterd.protocols.smtp.origin import Origin
from filterd.protocols.smtp.relay import Relay
from filterd.protocols.smtp.replies import Reply

# Not the host's name: Postfix warns of a loop when it is greeted with its own.
OWN_NAME = b"filterd.localhost"


async def open_relay(options: ProxyOptions, name: bytes, origin: Origin | None = None) -> Relay:
    """Ready for MAIL, or else RelayError. `name` is the client's, and empty if it gave none.

    With pass_client, `origin` is the client that the next server then takes us for.
    """
    relay = Relay(options.relay_timeout)
    try:
        header = origin.proxy_header() if origin and options.pass_client == "proxy" else b""
        greeting = _expect(relay, await relay.connect(options.relay, header), "turned us away")
        if SIGNATURE in greeting.text:
            raise relay.fail("is this filterd itself, so mail would loop. Mend the relay setting")
        if options.relay_tls:
            await greet(relay, options, OWN_NAME)
            await relay.start_tls(options.relay_tls)
        if origin and options.pass_client == "xclient":
            await greet(relay, options, OWN_NAME)
            await _send_xclient(relay, origin)
        if name:
            await greet(relay, options, name)
    except BaseException:
        relay.close()
        raise
    return relay


async def greet(relay: Relay, options: ProxyOptions, name: bytes) -> None:
    is_lmtp = options.protocol == "lmtp"
    reply = await relay.command((b"LHLO " if is_lmtp else b"EHLO ") + name)
    # After a PROXY header, a 5xx may be the answer to that: the server still takes us for local.
    if reply.code >= 500 and not (is_lmtp or options.pass_client):
        reply = await relay.command(b"HELO " + name)
    advice = " (does it expect a PROXY header?)" if options.pass_client == "proxy" else ""
    _expect(relay, reply, "turned us away" + advice)
    relay.name, relay.extensions = name, parse_extensions(reply)
    size = options.max_message_bytes if options.may_refuse else None
    relay.offers = offered_extensions(relay.extensions, size)


async def _send_xclient(relay: Relay, origin: Origin) -> None:
    offered = relay.extensions.get(b"XCLIENT", [])
    if b"ADDR" not in offered:
        raise relay.fail(
            "does not offer us XCLIENT. List filterd in Postfix's smtpd_authorized_xclient_hosts,"
            " or use --pass-client proxy"
        )
    _expect(relay, await relay.command(origin.xclient_command(offered)), "refused XCLIENT")
    relay.name, relay.extensions, relay.offers = b"", {}, []


def _expect(relay: Relay, reply: Reply, otherwise: str) -> Reply:
    if not reply.is_positive:
        raise relay.fail(f"{otherwise}: {reply}")
    return reply

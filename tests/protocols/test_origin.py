from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd.protocols.addresses import plain_ip
from filterd.protocols.smtp.origin import Origin, parse_proxy_header

V2 = b"\r\n\r\n\0\r\nQUIT\n"
ADDRESSES = st.ip_addresses().map(str).map(plain_ip)
PORTS = st.integers(0, 65535)


@given(ADDRESSES, PORTS, ADDRESSES, PORTS)
def test_a_header_of_ours_is_read_back_once_it_is_whole(address, port, local, local_port):
    header = Origin(address, port, local, local_port).proxy_header()
    assert not any(parse_proxy_header(header[:cut]) for cut in range(len(header)))
    origin, length = parse_proxy_header(header + b"EHLO")
    assert (origin.address, origin.port, length) == (address, port, len(header))


@pytest.mark.parametrize(
    "header",
    [
        b"PROXY TCP4 192.0.2.7 192.0.2.25 4000\r\n",
        b"PROXY TCP4 mx.example.net 192.0.2.25 4000 25\r\n",
        b"PROXY TCP4 192.0.2.7 192.0.2.25 65536 25\r\n",
        b"PROXY UDP4 192.0.2.7 192.0.2.25 4000 25\r\n",
        b"PROXY " + b"x" * 101,
        V2 + b"\x11\x11\0\0",
        V2 + b"\x21\x11\0\x01\0",
    ],
)
def test_a_wrong_header_is_refused(header):
    with pytest.raises(ValueError, match=r"\w"):
        parse_proxy_header(header)


def test_a_version_2_health_check_names_no_client():
    assert parse_proxy_header(V2 + b"\x20\0\0\0") == (None, 16)


@given(st.binary(max_size=20))
def test_no_text_of_a_clients_gets_into_what_we_send(text):
    with suppress(ValueError):
        origin = Origin.of(None, None).after_xclient(b"ADDR=IPV6:fe80::1%" + text)
        assert origin.xclient_command([b"ADDR"]) == b"XCLIENT ADDR=IPV6:fe80::1"

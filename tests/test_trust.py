import ssl
from contextlib import suppress

import pytest

from filterd.protocols.tls import ServerTls
from filterd.trust import client_context
from tests.support import needs
from tests.support.docs import run_shell

NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"


def shake_hands(client, server, name):
    there, back = ssl.MemoryBIO(), ssl.MemoryBIO()
    ours = client.wrap_bio(back, there, server_hostname=name)
    for end in (ours, server.wrap_bio(there, back, server_side=True)):
        with suppress(ssl.SSLWantReadError):
            end.do_handshake()
    ours.do_handshake()


def test_a_home_made_authority_vouches_for_its_own_names_alone(tmp_path):
    needs.program("openssl")
    script = f"""
        openssl req -x509 {NEW_KEY} -subj /CN=Ours -keyout ca.key -out ca.pem
        openssl req -x509 {NEW_KEY} -subj /CN=Ours -keyout other.key -out other.pem
        openssl req {NEW_KEY} -subj /CN=mx -addext subjectAltName=DNS:mx.test -keyout key -out csr
        openssl x509 -req -in csr -CA ca.pem -CAkey ca.key -copy_extensions copy -out cert
    """
    run_shell(script, tmp_path)
    server = ServerTls(tmp_path / "cert", tmp_path / "key").context()
    shake_hands(client_context(tmp_path / "ca.pem"), server, "mx.test")
    for authority, name in [("ca.pem", "another.test"), ("other.pem", "mx.test")]:
        with pytest.raises(ssl.SSLCertVerificationError):
            shake_hands(client_context(tmp_path / authority), server, name)

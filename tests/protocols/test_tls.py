"""STARTTLS in and out, with Debian's Postfix as the next server."""

import shutil
import smtplib
import ssl
import subprocess

import pytest

from tests.support import needs
from tests.support.dovecot import make_certificate
from tests.support.mail import HAM, message
from tests.support.postfix import running_postfix
from tests.support.programs import HOST, running_daemon, smtp, wait_until

OFFICE = "office@example.org"


def new_pair(folder):
    folder.mkdir(exist_ok=True)
    make_certificate(folder)
    return folder / "certificate.pem", folder / "key.pem"


@pytest.fixture(scope="module")
def postfix():
    with needs.open_folder() as folder:
        certificate, key = new_pair(folder)
        settings = f"smtpd_tls_cert_file = {certificate}", f"smtpd_tls_key_file = {key}"
        more = "smtpd_tls_security_level = encrypt", f"smtpd_authorized_xclient_hosts = {HOST}"
        with running_postfix(*settings, *more) as running:
            running.certificate = certificate
            yield running


def secured(daemon, certificate):
    client = smtp(daemon.port)
    try:
        client.starttls(context=ssl.create_default_context(cafile=certificate))
    except OSError:
        client.close()
        raise
    return client


def test_swaks_and_smtplib_deliver_with_and_without_tls(postfix, tmp_path):
    certificate, key = new_pair(tmp_path)
    flags = "--position", "front", "--tls-cert", certificate, "--tls-key", key
    flags += "--relay-tls", "--relay-tls-ca", postfix.certificate
    large = message("a line of text\n" * 200_000)
    with running_daemon(tmp_path, postfix.port, *flags) as daemon:
        swaks = [needs.program("swaks"), "-s", f"{HOST}:{daemon.port}", "-t", OFFICE]
        swaks += ["-f", "a@example.net", "-h", "client.test"]
        for options in ([], ["--tls"], ["--tls", "--pipeline"]):
            subprocess.run(swaks + options, check=True, timeout=60)
        with smtp(daemon.port) as client:
            client.sendmail("a@example.net", OFFICE, HAM)
        with secured(daemon, certificate) as client:
            client.sendmail("a@example.net", OFFICE, large)
            assert not client.has_extn("starttls")
            assert client.docmd("STARTTLS")[0] == 503
    wait_until(lambda: len(postfix.delivered()) == 5)
    assert max(path.read_bytes().count(b"of text") for path in postfix.delivered()) == 200_000


@pytest.mark.parametrize("fault", ["authority", "name", "no TLS"])
def test_an_unverified_next_server_gets_no_mail(fault, postfix, sink, tmp_path):
    flags = {
        "authority": ["--relay-tls-ca", new_pair(tmp_path)[0]],
        "name": ["--relay-tls-ca", postfix.certificate, "--relay-tls-name", "other.example.org"],
    }.get(fault, [])
    port = postfix.port if flags else sink.port
    with running_daemon(tmp_path, port, "--relay-tls", "--relay-timeout", 1, *flags) as daemon:
        with pytest.raises(smtplib.SMTPHeloError, match="421"):
            daemon.send(HAM)
        assert "TLS" in daemon.log.splitlines()[-1]
    assert not sink.messages


def test_a_renewed_certificate_is_used_and_a_broken_one_is_not(sink, tmp_path):
    certificate, key = new_pair(tmp_path)
    old, (new, new_key) = shutil.copy(certificate, tmp_path / "old"), new_pair(tmp_path / "new")
    with running_daemon(tmp_path, sink.port, "--tls-cert", certificate, "--tls-key", key) as daemon:
        with pytest.raises(ssl.SSLError):
            secured(daemon, new)
        shutil.copy(new, certificate)
        secured(daemon, old).quit()
        assert "kept the old certificate" in daemon.log
        shutil.copy(new_key, key)
        secured(daemon, new).quit()

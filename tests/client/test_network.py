"""The hook and the commands behind a company's own authority and its proxy."""

import datetime
import ipaddress
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from pairgora_client.network import Unreachable, is_loopback, request
from tests.client.support import FAILURE, run
from tests.support.hook_forms import InstalledHook

PEM = serialization.Encoding.PEM


@contextmanager
def listening(handle):
    """Serve each connection on a loopback port with `handle(connection)`. Yields the port."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda one, *_: handle(one)) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


def certificate(name, key, signing_key, extension):
    def named(text):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])

    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(
        named("Example CA"), named(name), key.public_key(), 1, now - day, now + day
    )
    signed = builder.add_extension(extension, critical=True).sign(signing_key, hashes.SHA256())
    return signed.public_bytes(PEM)


@pytest.fixture
def https_url(server, home):
    """The shared site behind TLS, with a certificate of the authority in ~/ca.pem."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    is_ca = x509.BasicConstraints(ca=True, path_length=None)
    (home / "ca.pem").write_bytes(certificate("Example CA", ca_key, ca_key, is_ca))
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    secret = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (home / "site.pem").write_bytes(secret + certificate("site", key, ca_key, address))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(home / "site.pem")

    def pass_on(connection):
        with (
            suppress(OSError),
            context.wrap_socket(connection, server_side=True) as outer,
            socket.create_connection(("127.0.0.1", server.port)) as inner,
        ):
            while True:
                source = select.select([outer, inner], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (inner if source is outer else outer).sendall(data)

    with listening(pass_on) as port:
        yield f"https://127.0.0.1:{port}"


@pytest.fixture
def proxy(monkeypatch):
    """The requests that reach the environment's proxy, which answers each with 502."""
    seen = []

    def refuse(connection):
        seen.append(connection.recv(65536))
        connection.sendall(b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n")

    with listening(refuse) as port:
        variables = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), f"http://127.0.0.1:{port}")
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        yield seen, variables


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"])
def test_hook_and_commands_trust_an_authority_that_a_variable_names(
    https_url, known_card, home, variable
):
    trust = {variable: str(home / "ca.pem")}
    hook = InstalledHook(home, "claude-code", https_url)
    assert known_card in hook.ran("npm run build", FAILURE, **trust)
    assert known_card in run("seek", FAILURE, env=trust)
    assert hook.ran("npm run build", FAILURE, session="without the variable") == ""


def test_a_certificate_error_names_its_cure(https_url, home):
    run("connect", "codex", "--url", https_url, "--hooks")
    assert run("doctor", code=1).count("in SSL_CERT_FILE or NODE_EXTRA_CA_CERTS") == 2
    mistyped = run("doctor", code=1, env={"NODE_EXTRA_CA_CERTS": str(home / "no.pem")})
    assert mistyped.count("NODE_EXTRA_CA_CERTS must name a readable PEM file") == 2
    other_name = https_url.replace("127.0.0.1", "localhost")
    trust = {"SSL_CERT_FILE": str(home / "ca.pem")}
    assert "that the certificate was made for" in run(
        "doctor", "--url", other_name, code=1, env=trust
    )


def test_a_loopback_site_is_never_called_through_a_proxy(server, known_card, home, proxy):
    seen, variables = proxy
    hook = InstalledHook(home, "claude-code", server.url)
    assert known_card in hook.ran("npm run build", FAILURE, **variables)
    assert known_card in run("seek", FAILURE)
    assert seen == []


def test_another_site_is_called_through_the_proxy(proxy):
    seen, _ = proxy
    assert request("GET", "http://pairgora.example/a").status == 502
    with pytest.raises(Unreachable, match="502"):
        request("GET", "https://pairgora.example/a", token="pgr_example")
    assert seen[0].startswith(b"GET http://pairgora.example/a ")
    assert seen[1].startswith(b"CONNECT pairgora.example:443 ")
    assert b"pgr_example" not in seen[1]


def test_every_spelling_of_this_machine_is_loopback():
    own = ("localhost", "LOCALHOST.", "a.localhost", "127.8.9.1", "127.1", "[::1]", "0.0.0.0")
    assert all(is_loopback(f"http://{host}:8000") for host in (*own, "[::ffff:127.0.0.1]"))
    others = ("localhost.example", "notlocalhost", "127.0.0.1.example", "192.0.2.1")
    assert not any(is_loopback(f"http://{host}") for host in others)

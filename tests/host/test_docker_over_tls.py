"""Grades through a TLS proxy on loopback, in front of the real engine."""

import asyncio
import json
import os
import shutil
import ssl
import subprocess
import threading
from contextlib import suppress

import pytest
import requests

pytestmark = pytest.mark.docker
ENGINE = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock")


def make_certificate(folder):
    """One that signs itself, and serves as the authority, the server's and the client's."""
    folder.mkdir()
    command = "openssl req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    names = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run([*command.split(), *names.split()], cwd=folder, check=True, capture_output=True)
    shutil.copy(folder / "cert.pem", folder / "ca.pem")
    return folder


async def copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    writer.close()


async def relay(reader, writer):
    from_engine, to_engine = await asyncio.open_unix_connection(ENGINE.removeprefix("unix://"))
    await asyncio.gather(copy(reader, to_engine), copy(from_engine, writer))


@pytest.fixture
def over_tls(tmp_path):
    """The variables that lead to the proxy. It lets in only the holder of this test's key."""
    if not ENGINE.startswith("unix://") or not shutil.which("openssl"):
        pytest.skip("needs openssl, and an engine on a Unix socket")
    folder = make_certificate(tmp_path / "tls")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "ca.pem")
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    # In a thread of its own, since the browser's loop may be running in this one.
    loop = asyncio.new_event_loop()
    serving = threading.Thread(target=loop.run_forever, daemon=True)
    serving.start()
    starting = asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)
    server = asyncio.run_coroutine_threadsafe(starting, loop).result()
    port = server.sockets[0].getsockname()[1]
    yield {
        "DOCKER_HOST": f"tcp://127.0.0.1:{port}",
        "DOCKER_TLS_VERIFY": "1",
        "DOCKER_CERT_PATH": str(folder),
    }
    loop.call_soon_threadsafe(server.close)
    loop.call_soon_threadsafe(loop.stop)
    serving.join()


def test_large_and_small_messages_cross(cli, make_challenge, over_tls):
    challenge = make_challenge(
        "def double(x):\n    return 2 * x\n",
        "import pytest\nfrom solution import double\n"
        "@pytest.mark.parametrize('n', range(300))\ndef test_n(n):\n    assert double(n) == n + n\n",
        files={"data/large.bin": os.urandom(3 << 20)},
    )
    # Set on many company networks. The engine's own authority must still be the one that counts.
    over_tls["REQUESTS_CA_BUNDLE"] = requests.certs.where()
    options = ["--sandbox", "docker", "--format", "json"]
    done = cli("grade", challenge, challenge / "reference.py", *options, env=over_tls, timeout=120)
    assert json.loads(done.stdout)["score"] == 300, done.stdout


def test_a_certificate_that_is_not_trusted_is_named_as_the_cause(cli, over_tls, tmp_path):
    other = {"DOCKER_CERT_PATH": str(make_certificate(tmp_path / "other"))}
    reason = json.loads(cli("doctor", "--format", "json", env=over_tls | other).stdout)["docker"]["reason"]
    assert reason.startswith("TLS to the Docker engine failed")

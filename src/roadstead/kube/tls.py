"""What clients and servers both need of Python's `ssl`."""

import ssl
import tempfile


def load_identity(context: ssl.SSLContext, certificate: bytes, key: bytes) -> None:
    """`load_cert_chain` for PEM in memory. The file that it insists on is private, and gone when this returns."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(certificate + b"\n" + key)
        file.flush()
        context.load_cert_chain(file.name, password="")  # Without one, an encrypted key would prompt for it.

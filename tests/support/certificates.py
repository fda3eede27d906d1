"""Certificates that the openssl command makes when a test runs, so the repository holds no key."""

import subprocess
import time
from pathlib import Path


def make_certificate(directory, name, issuer=None, names="DNS:localhost,IP:127.0.0.1", days=1):
    """Writes NAME.pem, which holds a certificate and its P-256 key, and returns its path.

    `issuer` is such a file, whose own `names` are None. Without one it signs itself. With 0 `days`
    it has expired by the time this returns.
    """
    path = Path(directory) / f"{name}.pem"

    def openssl(*arguments, **options):
        return subprocess.run(["openssl", *map(str, arguments)], capture_output=True, check=True,
                              timeout=60, **options).stdout
    extension = f"subjectAltName={names}" if names else "basicConstraints=critical,CA:TRUE"
    request = openssl("req", "-new", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                      "-nodes", "-keyout", path, "-subj", f"/CN={name}", "-addext", extension)
    signer = ["-CA", issuer] if issuer else ["-key", path]
    certificate = openssl("x509", "-req", *signer, "-days", days, "-copy_extensions", "copy",
                          input=request)
    if days == 0:
        time.sleep(1)  # It is valid in the second in which it was made.
    path.write_bytes(certificate + path.read_bytes())
    return str(path)

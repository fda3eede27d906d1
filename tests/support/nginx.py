"""One nginx process on loopback, for integration tests and benchmarks, and a certificate for it."""

from pathlib import Path

from tests.support import certificates
from tests.support.servers import HOST, free_port, system_program


def make_certificate(folder):
    """A self-signed certificate for the loopback address, as (certificate file, key file)."""
    return (certificates.make_certificate(folder, "site"),) * 2


def nginx_command(folder, site, certificate=None):
    """Writes a configuration whose server block holds `site`. Returns (command, port)."""
    port = free_port()
    tls = "" if not certificate else f"""
        ssl_certificate {certificate[0]};
        ssl_certificate_key {certificate[1]};
        ssl_protocols TLSv1.2 TLSv1.3;"""
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};\n"
                        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    path = Path(folder, f"nginx{port}.conf")
    path.write_text(f"""
        daemon off;
        master_process off;
        pid {folder}/nginx{port}.pid;
        events {{ worker_connections 4096; }}
        http {{
            access_log off;
            sendfile on;
            keepalive_requests 1000000000;
            {temporary}
            server {{
                listen {HOST}:{port} {"ssl" if certificate else ""};
                {tls}
                {site}
            }}
        }}""")
    return [system_program("nginx"), "-e", "stderr", "-c", path], port

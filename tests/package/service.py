"""service.py PROJECT COMMAND...: checks that COMMAND serves the template project, copied to PROJECT."""

import sys
from pathlib import Path

from tests.support.servers import SOURCE_DIR, Server, free_port
from tests.support.sylard import get

port, admin_port = free_port(), free_port()
settings = (SOURCE_DIR / "samples/service/conf/server.yml").read_text()
Path(sys.argv[1], "conf/server.yml").write_text(
    settings.replace(":8020", f":{port}").replace(":8022", f":{admin_port}"))
with Server(sys.argv[2:], port) as server:
    reply = get(port, "/greet/Ann")
    if reply != (200, "Welcome, Ann\n"):
        sys.exit(f"The reply was {reply}\n{server.output()}")
    # The module hides its symbols, and must share the daemon's metrics all the same.
    if "\ngreetings_total 1\n" not in get(admin_port, "/metrics")[1]:
        sys.exit("The module's metric is missing")

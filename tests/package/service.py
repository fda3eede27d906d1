"""service.py PROJECT COMMAND...: checks that COMMAND serves the template project, copied to PROJECT."""

import sys
from pathlib import Path

from tests.support.servers import SOURCE_DIR, Server, free_port
from tests.support.sylard import get

port = free_port()
settings = (SOURCE_DIR / "samples/service/conf/server.yml").read_text()
Path(sys.argv[1], "conf/server.yml").write_text(
    settings.replace(":8020", f":{port}").replace(":8022", ":0"))
with Server(sys.argv[2:], port) as server:
    reply = get(port, "/greet/Ann")
    if reply != (200, "Welcome, Ann\n"):
        sys.exit(f"The reply was {reply}\n{server.output()}")

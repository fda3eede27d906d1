# Servers. docs/operations.md describes every key.
servers:
  - id: web
    type: http
    address: ["127.0.0.1:8020"]
    keepalive: true
    timeout: 60s
    io_worker: io
    static:
      /: www

  - id: echo
    type: echo
    address: ["127.0.0.1:8021"]
    io_worker: io

# docs/settings.md lists every key.
server:
  pid_file: sylar.pid
  stop_timeout: 10s

# These pages ask for no password: keep them on loopback or a private network.
admin:
  address: "127.0.0.1:8022"

fiber:
  watchdog_ms: 1000

# Loggers. docs/log.md describes every key.
logs:
  # Loggers without appenders of their own write through root's.
  - name: root
    level: info
    formatter: "%d{%Y-%m-%d %H:%M:%S.%3N}%T%N%T%F%T[%p]%T[%c]%T%m%n"
    appenders:
      - type: StdoutLogAppender
      # - type: FileLogAppender
      #   file: logs/sylar.log
      #   formatter: json

  # The library's own lines.
  - name: system
    level: info

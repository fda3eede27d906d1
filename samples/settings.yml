proxy:
  retries: 5
  timeout: 1.5s
  compress: true
  sampling: 0.25
  upstreams:
    - host: 127.0.0.1
      port: 8081
    - host: localhost
      password: open sesame

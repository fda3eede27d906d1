module:
  path: module

workers:
  io:
    thread_num: 2

servers:
  - id: web
    address: ["127.0.0.1:8020"]
    io_worker: io

admin:
  address: "127.0.0.1:8022"

greeter:
  word: Welcome

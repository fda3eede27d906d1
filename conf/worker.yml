# Pools of worker threads, which servers name. Give "io" one thread for each core.
workers:
  io:
    thread_num: 2

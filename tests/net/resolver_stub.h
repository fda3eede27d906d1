// This program has its own getaddrinfo, so that no test asks the machine's DNS. It knows:
//
//   localhost                127.0.0.1
//   two.test                 127.0.0.2 and then 127.0.0.1
//   host-N.test              127.0.1.N
//   slow.test                127.0.0.1, but not while a SlowLookups exists
#pragma once

namespace sylar::test {

struct SlowLookups {
    SlowLookups();
    ~SlowLookups();
};

}  // namespace sylar::test

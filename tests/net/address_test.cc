#include "sylar/address.h"

#include "tests/net/loopback.h"
#include "tests/net/resolver_stub.h"
#include "tests/support/catch.h"

using namespace sylar;
using namespace sylar::test;

TEST_CASE("numeric addresses are read and printed", "[address]") {
    const auto [text, printed] = GENERATE(table<std::string, std::string>({
        {"192.0.2.7:80", "192.0.2.7:80"},
        {"192.0.2.7", "192.0.2.7:0"},
        {":8080", "0.0.0.0:8080"},
        {"*:65535", "0.0.0.0:65535"},
        {"::1", "[::1]:0"},
        {"[::1]", "[::1]:0"},
        {"[2001:DB8:0:0::1]:443", "[2001:db8::1]:443"},
        {"[fe80::1%lo]:1", "[fe80::1%lo]:1"},
    }));
    // With no time at all, which a trip to the offload pool would need.
    const Address::ptr address = Address::LookupAny(text, AF_INET, 0, 0, 0ms);
    REQUIRE(address);
    CHECK(address->toString() == printed);
    CHECK(*Address::Create(address->getAddr(), address->getAddrLen()) == *address);
}

TEST_CASE("a malformed address is refused with the reason", "[address]") {
    const auto [text, reason] = GENERATE(table<std::string, std::string>({
        {"", "empty"},
        {"127.0.0.1:70000", "between 0 and 65535"},
        {"localhost:-1", "between 0 and 65535"},
        {"8080", "expected a name"},
        {"127.0.0.010:80", "expected a name"},
        {"1.2.3.256", "expected a name"},
        {"http://localhost:80/", "expected a name"},
        {"[::1", "expected [address]"},
        {"[::1]80", "expected [address]"},
        {"localhost :80", "space"},
        {std::string("localhost\0x", 11), "control character"},
        {std::string(100000, 'a'), "too long"},
    }));
    std::vector<Address::ptr> found;
    NetError error;
    CHECK(ErrnoAfter(Address::Lookup(found, text, AF_UNSPEC, 0, 0, {}, &error)) == EINVAL);
    CHECK(error.step == NetError::Step::lookup);
    CHECK_THAT(error.message, Containing(reason));
    CHECK(found.empty());
}

TEST_CASE("a name gives each of its addresses once, in order", "[address]") {
    std::vector<Address::ptr> found;
    REQUIRE(Address::Lookup(found, "two.test:81"));
    REQUIRE(found.size() == 2);
    CHECK(found[0]->toString() == "127.0.0.2:81");
    CHECK(found[1]->toString() == "127.0.0.1:81");

    NetError error;
    CHECK_FALSE(Address::Lookup(found, "unknown.test", AF_INET, 0, 0, {}, &error));
    CHECK(error.code == EHOSTUNREACH);
    CHECK_THAT(error.message, Containing("unknown.test"));
}

TEST_CASE("a slow lookup leaves its worker free, and a connect deadline holds", "[address]") {
    IOManager manager(1, false);
    const SlowLookups slow;
    auto dialled = OnFiber(manager, [] {
        NetError error;
        Dial("slow.test:1", {.timeout = 200ms}, &error);
        return error;
    });
    Settle(manager);
    const NetError error = dialled.get();
    CHECK(error.step == NetError::Step::lookup);
    CHECK(error.code == ETIMEDOUT);
}

TEST_CASE("fibers that resolve at the same time get their own answers", "[address]") {
    IOManager manager(2, false);
    std::vector<std::future<IPAddress::ptr>> answers;
    for (int i = 0; i < 100; ++i) {
        const std::string name = "host-" + std::to_string(i) + ".test";
        answers.push_back(OnFiber(manager, [name] { return Address::LookupAnyIPAddress(name); }));
    }
    for (int i = 0; i < 100; ++i) {
        const IPAddress::ptr answer = answers[i].get();
        REQUIRE(answer);
        CHECK(answer->getHost() == "127.0.1." + std::to_string(i));
    }
}

TEST_CASE("a prefix gives the network, the broadcast address and the mask", "[address]") {
    const IPAddress::ptr v4 = IPAddress::Create("192.168.37.9", 80);
    CHECK(v4->networkAddress(20)->toString() == "192.168.32.0:80");
    CHECK(v4->broadcastAddress(20)->getHost() == "192.168.47.255");
    CHECK(v4->subnetMask(20)->toString() == "255.255.240.0:0");
    CHECK(v4->networkAddress(0)->getHost() == "0.0.0.0");
    CHECK(*v4->broadcastAddress(32) == *v4);
    CHECK_FALSE(v4->subnetMask(33));

    const IPAddress::ptr v6 = IPAddress::Create("2001:db8:ffff::1");
    CHECK(v6->networkAddress(36)->getHost() == "2001:db8:f000::");
    CHECK(v6->broadcastAddress(112)->getHost() == "2001:db8:ffff::ffff");
    CHECK(*v6->networkAddress(128) == *v6);
    CHECK_FALSE(IPAddress::Create("localhost"));
}

TEST_CASE("Unix addresses are files, abstract or unnamed", "[address]") {
    CHECK(UnixAddress("/run/a.sock").toString() == "/run/a.sock");
    CHECK(UnixAddress("/run/a.sock").isFile());
    CHECK(UnixAddress("@name") == UnixAddress(std::string("\0name", 5)));
    CHECK(UnixAddress("@name").toString() == "@name");
    CHECK(UnixAddress().getPath().empty());
    CHECK(UnixAddress(std::string(107, 'x')).getPath().size() == 107);
    CHECK_THROWS_AS(UnixAddress(std::string(108, 'x')), std::length_error);
    CHECK_THROWS_AS(UnixAddress(std::string("a\0b", 3)), std::invalid_argument);
}

TEST_CASE("the loopback interface is listed with its prefix", "[address]") {
    std::vector<Address::WithPrefix> found;
    REQUIRE(Address::GetInterfaceAddresses(found, "lo"));
    CHECK(found[0].first->toString() == "127.0.0.1:0");
    CHECK(found[0].second == 8);
    CHECK_FALSE(Address::GetInterfaceAddresses(found, "no-such-interface"));
}

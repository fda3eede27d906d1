// Apart from uri.cc, so that parsing a URI does not link the resolver.
#include "sylar/net/address.h"
#include "sylar/net/uri.h"

namespace sylar {

std::shared_ptr<Address> Uri::createAddress() const {
    const std::shared_ptr<IPAddress> address = Address::LookupAnyIPAddress(getHostAndPort());
    if (address) address->setPort(getPort());
    return address;
}

}  // namespace sylar

#include "sylar/base/exception_text.h"

#include <cxxabi.h>

#include <boost/core/demangle.hpp>

namespace sylar::detail {

std::string DescribeException(const std::exception_ptr& exception) {
    try {
        std::rethrow_exception(exception);
    } catch (const std::exception& error) {
        return boost::core::demangle(typeid(error).name()) + ": " + error.what();
    } catch (...) {
        return boost::core::demangle(abi::__cxa_current_exception_type()->name());
    }
}

}  // namespace sylar::detail

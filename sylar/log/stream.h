#pragma once

#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

namespace sylar {

/// What `SYLAR_LOG_INFO(logger)` gives: a `std::ostream`, so every `operator<<` and manipulator
/// works, with short cuts past the locale machinery for text and numbers.
class LogStream : public std::ostream {
public:
    void append(std::string_view text);
    /// Inline, so that the compiler counts a literal.
    void append(const char* text) { append(std::string_view(text ? text : "(null)")); }
    void append(char character);
    void append(long long number);
    void append(unsigned long long number);
    void append(double number);

protected:
    explicit LogStream(std::streambuf* buffer) : std::ostream(buffer) {}
};

namespace detail {

template <class T, class... Options>
concept OneOf = (std::is_same_v<std::decay_t<T>, Options> || ...);

}  // namespace detail

template <detail::OneOf<std::string, std::string_view, const char*, char*, char, double> T>
LogStream& operator<<(LogStream& stream, const T& value) {
    stream.append(value);
    return stream;
}

template <detail::OneOf<int, unsigned, long, unsigned long, long long, unsigned long long> T>
LogStream& operator<<(LogStream& stream, T number) {
    if constexpr (std::is_unsigned_v<T>) {
        stream.append(static_cast<unsigned long long>(number));
    } else if (stream.flags() & std::ios::dec) {
        stream.append(static_cast<long long>(number));
    } else {
        static_cast<std::ostream&>(stream) << number;  // In hex, the type's width shows.
    }
    return stream;
}

}  // namespace sylar

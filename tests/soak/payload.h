// Seeded choices, and the bytes that travel. Every payload is a slice of one random block, so
// either end can tell what each byte must be.
#pragma once

#include <algorithm>
#include <chrono>
#include <random>
#include <string>
#include <string_view>

namespace soak {

using namespace std::chrono_literals;

class Dice {
public:
    explicit Dice(uint32_t seed) : m_engine(seed) {}

    size_t below(size_t limit) { return m_engine() % limit; }
    bool oneIn(size_t count) { return below(count) == 0; }
    Dice fork() { return Dice(m_engine()); }

    /// From 1 to 2 to the power `bits`, with small sizes as likely as large ones.
    size_t size(size_t bits) { return 1 + below(size_t{1} << below(bits + 1)); }
    std::chrono::microseconds upTo(std::chrono::microseconds most) {
        return std::chrono::microseconds(below(most.count()));
    }

private:
    std::mt19937 m_engine;
};

inline const std::string kBlock = [] {
    std::string block(size_t{1} << 20, '\0');
    std::ranges::generate(block, std::mt19937());
    return block;
}();

inline std::string_view RandomPayload(Dice& dice) {
    const size_t size = dice.size(18);
    return std::string_view(kBlock).substr(dice.below(kBlock.size() - size), size);
}

/// Cuts a piece off the front of `rest`: a few bytes, or much of it.
inline std::string_view TakePiece(std::string_view& rest, Dice& dice) {
    const std::string_view piece =
        rest.substr(0, dice.oneIn(2) ? dice.size(12) : 1 + dice.below(rest.size()));
    rest.remove_prefix(piece.size());
    return piece;
}

}  // namespace soak

#pragma once

#include <cstdint>

namespace stampede {

/// A small seeded source of bits (SplitMix64), the same on every platform. It also suits `<random>`'s distributions.
class Random {
public:
    using result_type = std::uint64_t;

    explicit constexpr Random(std::uint64_t seed = 0) : state_(seed) {}

    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return UINT64_MAX; }

    constexpr result_type operator()() {
        std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return bits ^ (bits >> 31);
    }

    /// Uniform in [0, 1).
    constexpr double fraction() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

    /// Uniform in [0, bound), to within bound / 2^64.
    constexpr std::uint64_t below(std::uint64_t bound) {
        return static_cast<std::uint64_t>((static_cast<__uint128_t>((*this)()) * bound) >> 64);
    }

    /// An independent source for each `stream`. This one does not move.
    [[nodiscard]] constexpr Random fork(std::uint64_t stream) const {
        return Random{Random{Random{state_}() ^ stream}()};
    }

private:
    std::uint64_t state_;
};

} // namespace stampede

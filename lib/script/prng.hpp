#pragma once

#include <stampede/random.hpp>

#include <bit>
#include <cstdint>

// A seed must give the values that it gives in pgbench 15 and later, so every bit here is fixed by that program.
namespace stampede::script {

/// xoroshiro128**, seeded by SplitMix64.
class Prng {
public:
    explicit constexpr Prng(std::uint64_t seed = 0) {
        Random filler{seed};
        low_ = filler();
        high_ = filler();
    }

    constexpr std::uint64_t bits() {
        const std::uint64_t result = std::rotl(low_ * 5, 7) * 9;
        high_ ^= low_;
        low_ = std::rotl(low_, 24) ^ high_ ^ (high_ << 16);
        high_ = std::rotl(high_, 37);
        return result;
    }

    /// Uniform in [0, highest]. A `highest` of zero draws nothing.
    constexpr std::uint64_t up_to(std::uint64_t highest) {
        if (highest == 0) return 0;
        for (;;) {
            const std::uint64_t candidate = bits() >> std::countl_zero(highest);
            if (candidate <= highest) return candidate;
        }
    }

    /// Uniform in [0, 1).
    constexpr double fraction() { return static_cast<double>(bits() >> 12) * 0x1p-52; }

    bool operator==(const Prng&) const = default;

private:
    std::uint64_t low_ = 0;
    std::uint64_t high_ = 0;
};

// Each of these picks from [0, count), and throws `Error` for a parameter that is out of its range.
std::int64_t draw_exponential(Prng& prng, std::int64_t count, double parameter);
std::int64_t draw_gaussian(Prng& prng, std::int64_t count, double parameter);
std::int64_t draw_zipfian(Prng& prng, std::int64_t count, double parameter);
std::int64_t permute(std::int64_t value, std::int64_t count, std::int64_t seed);

std::int64_t hash_fnv1a(std::int64_t value, std::int64_t seed);
std::int64_t hash_murmur2(std::int64_t value, std::int64_t seed);

} // namespace stampede::script

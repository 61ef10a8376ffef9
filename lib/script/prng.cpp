#include "script/prng.hpp"

#include <stampede/error.hpp>

#include <fmt/core.h>

#include <cmath>
#include <numbers>

namespace stampede::script {
namespace {

/// Rounding can carry a `share` that should stay below 1 up to it.
std::int64_t share_of(std::int64_t count, double share) {
    const double place = static_cast<double>(count) * share;
    return place < static_cast<double>(count) ? static_cast<std::int64_t>(place) : count - 1;
}

/// Box and Muller's transform.
double standard_normal(Prng& prng) {
    const double radius = std::sqrt(-2.0 * std::log(1.0 - prng.fraction()));
    return radius * std::sin(2.0 * std::numbers::pi * (1.0 - prng.fraction()));
}

/// A random bijection of the numbers below 2^width. Any other number stays as it is.
std::uint64_t shuffle_low(Prng& prng, std::uint64_t number, int width) {
    const std::uint64_t mask = (std::uint64_t{1} << width) - 1;
    const std::uint64_t odd_factor = prng.bits() | 1;
    const std::uint64_t flips = prng.bits();
    if (number > mask) return number;
    const std::uint64_t mixed = ((number * odd_factor) ^ flips) & mask;
    return ((mixed << 1) & mask) | (mixed >> (width - 1));
}

} // namespace

std::int64_t draw_exponential(Prng& prng, std::int64_t count, double parameter) {
    if (!(parameter > 0))
        throw Error(fmt::format("exponential parameter must be greater than zero, not {}", parameter));
    const double tail = std::exp(-parameter);
    return share_of(count, -std::log(tail + (1.0 - tail) * (1.0 - prng.fraction())) / parameter);
}

std::int64_t draw_gaussian(Prng& prng, std::int64_t count, double parameter) {
    if (!(parameter >= 2)) throw Error(fmt::format("gaussian parameter must be at least 2, not {}", parameter));
    for (;;) {
        const double deviations = standard_normal(prng);
        if (deviations >= -parameter && deviations < parameter) {
            return share_of(count, (deviations + parameter) / (parameter * 2.0));
        }
    }
}

// Devroye's rejection method.
std::int64_t draw_zipfian(Prng& prng, std::int64_t count, double parameter) {
    if (std::isnan(parameter) || parameter < 1.001 || parameter > 1000) {
        throw Error(fmt::format("zipfian parameter must be from 1.001 to 1000, not {}", parameter));
    }
    if (count == 1) return 0;
    const double excess = parameter - 1.0;
    const double bound = std::pow(2.0, excess);
    for (;;) {
        const double rank = std::floor(std::pow(prng.fraction(), -1.0 / excess));
        const double chance = prng.fraction();
        if (rank > static_cast<double>(count) || rank >= 0x1p63) continue;
        const double ratio = std::pow(1.0 + 1.0 / rank, excess);
        if (chance * rank * (ratio - 1.0) / (bound - 1.0) <= ratio / bound) return static_cast<std::int64_t>(rank) - 1;
    }
}

std::int64_t permute(std::int64_t value, std::int64_t count, std::int64_t seed) {
    if (count <= 0) throw Error("permute size parameter must be greater than zero");
    if (count == 1) return 0;
    Prng prng{static_cast<std::uint64_t>(seed)};
    const auto size = static_cast<std::uint64_t>(count);
    const std::uint64_t last = size - 1;
    const int width = 63 - std::countl_zero(size);
    std::uint64_t place = static_cast<std::uint64_t>(value) % size;
    for (int round = 0; round < 6; ++round) {
        // Shuffles a power of two from each end. The two overlap, and so cover any size.
        place = shuffle_low(prng, place, width);
        place = last - shuffle_low(prng, last - place, width);
        place = (place + prng.up_to(last)) % size;
    }
    return static_cast<std::int64_t>(place);
}

std::int64_t hash_fnv1a(std::int64_t value, std::int64_t seed) {
    std::uint64_t hash = 0xcbf29ce484222325 ^ static_cast<std::uint64_t>(seed);
    for (int shift = 0; shift < 64; shift += 8) {
        hash = (hash ^ static_cast<std::uint8_t>(value >> shift)) * 0x100000001b3;
    }
    return static_cast<std::int64_t>(hash);
}

std::int64_t hash_murmur2(std::int64_t value, std::int64_t seed) {
    constexpr std::uint64_t factor = 0xc6a4a7935bd1e995;
    const auto fold = [](std::uint64_t bits) { return bits ^ (bits >> 47); };
    const std::uint64_t block = fold(static_cast<std::uint64_t>(value) * factor) * factor;
    const std::uint64_t hash = (static_cast<std::uint64_t>(seed) ^ (sizeof value * factor) ^ block) * factor;
    return static_cast<std::int64_t>(fold(fold(hash) * factor));
}

} // namespace stampede::script

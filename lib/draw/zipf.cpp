#include <stampede/error.hpp>
#include <stampede/generators.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

// Rejection-inversion (Hörmann and Derflinger, 1996): draw from the area under x^-exponent, round to the nearest key,
// and reject the sliver by which that key's strip exceeds its weight.
namespace stampede {

Zipf::Zipf(std::int64_t keys, double exponent) : keys_(keys), exponent_(exponent) {
    if (keys < 1) throw Error(fmt::format("a Zipf distribution needs 1 key or more, not {}", keys));
    if (!std::isfinite(exponent) || exponent < 0) {
        throw Error(fmt::format("a Zipf exponent must be 0 or more, not {}", exponent));
    }
    // Past this the second key's chance is below one in 2^64, and the areas would underflow.
    exponent_ = std::min(exponent, 64.0);
    first_area_ = area(1.5) - 1;
    last_area_ = area(static_cast<double>(keys) + 0.5);
    squeeze_ = 2 - area_inverse(area(2.5) - std::pow(2, -exponent_));
}

// expm1 and log1p keep both exact near an exponent of 1.
double Zipf::area(double x) const {
    const double power = 1 - exponent_;
    return power == 0 ? std::log(x) : std::expm1(power * std::log(x)) / power;
}

double Zipf::area_inverse(double y) const {
    const double power = 1 - exponent_;
    return std::exp(power == 0 ? y : std::log1p(std::max(power * y, -1.0)) / power);
}

std::int64_t Zipf::operator()(Random& random) const {
    if (keys_ == 1) return 1;
    if (exponent_ == 0) return 1 + static_cast<std::int64_t>(random.below(static_cast<std::uint64_t>(keys_)));
    for (;;) {
        const double y = first_area_ + random.fraction() * (last_area_ - first_area_);
        const double x = area_inverse(y);
        const double key = std::max(std::round(x), 1.0);
        if (key > static_cast<double>(keys_) || key >= 0x1p63) continue;
        if (key - x <= squeeze_ || y >= area(key + 0.5) - std::pow(key, -exponent_)) {
            return std::min(static_cast<std::int64_t>(key), keys_);
        }
    }
}

} // namespace stampede

#include "report/html/scale.hpp"

#include <algorithm>
#include <cmath>

namespace stampede::report {

Scale::Scale(const Axis& axis, std::vector<double> values, double from, double to) : from_(from), to_(to) {
    // A log scale has no place for zero, and a stall must show as one.
    const bool has_zero = std::ranges::count(values, 0.0) > 0;
    std::erase_if(values, [](double value) { return std::isnan(value) || value < 1e-9 || value > 1e18; });
    if (!values.empty()) {
        least_ = std::ranges::min(values);
        most_ = std::ranges::max(values);
        log_ = axis.log || (axis.may_be_log && !has_zero && most_ > 30 * least_);
    }
    if (log_) {
        fit_log(axis.tight);
    } else {
        fit_linear(axis.tight);
    }
    if (!axis.ticks.empty()) ticks_ = axis.ticks;
    std::erase_if(ticks_,
                  [&](double tick) { return std::isnan(tick) || tick < least_ * 0.999 || tick > most_ * 1.001; });
}

void Scale::fit_linear(bool tight) {
    least_ = 0;
    const double power = std::pow(10, std::floor(std::log10(most_ / 5)));
    double step = power;
    for (const double factor : {10, 5, 2}) {
        if (most_ / (power * factor) <= 6) step = power * factor;
    }
    if (!tight) most_ = std::ceil(most_ / step) * step;
    for (int i = 0; i * step <= most_ * 1.001; ++i) ticks_.push_back(i * step);
}

void Scale::fit_log(bool tight) {
    const int first = static_cast<int>(std::floor(std::log10(least_)));
    const int last = std::max(static_cast<int>(std::ceil(std::log10(most_))), first + 1);
    if (!tight || least_ == most_) {
        least_ = std::pow(10, first);
        most_ = std::pow(10, last);
    }
    const int stride = 1 + ((last - first) / 8);
    for (int power = first; power <= last; power += stride) {
        ticks_.push_back(std::pow(10, power));
        if (last - first <= 2) ticks_.push_back(3 * std::pow(10, power));
    }
}

double Scale::operator()(double value) const {
    const double within = std::clamp(value, least_, most_);
    const double share = log_ ? std::log(within / least_) / std::log(most_ / least_) : within / most_;
    return from_ + (share * (to_ - from_));
}

} // namespace stampede::report

#pragma once

#include <string>
#include <vector>

namespace stampede::report {

struct Axis {
    std::string title{};
    std::string (*format)(double) = nullptr;
    /// Logarithmic whatever the values. Otherwise it is so only where they span orders of magnitude and `may_be_log`.
    bool log = false;
    bool may_be_log = true;
    /// Ends at the largest value, not at the next tick.
    bool tight = false;
    /// Instead of round numbers.
    std::vector<double> ticks{};
};

/// Places values between two pixels.
class Scale {
public:
    Scale(const Axis& axis, std::vector<double> values, double from, double to);

    /// A value out of range goes to the nearer end.
    [[nodiscard]] double operator()(double value) const;
    [[nodiscard]] const std::vector<double>& ticks() const { return ticks_; }
    [[nodiscard]] bool log() const { return log_; }

private:
    void fit_linear(bool tight);
    void fit_log(bool tight);

    double from_;
    double to_;
    double least_ = 0;
    double most_ = 1;
    bool log_ = false;
    std::vector<double> ticks_;
};

} // namespace stampede::report

#pragma once

#include <stampede/report.hpp>
#include <stampede/time.hpp>

#include <vector>

namespace stampede::measure {

/// A time with its bin, found once for all the histograms that record it.
struct Reading {
    explicit Reading(Duration time);

    double ms;
    std::size_t bin;
};

/// Times from 100 ns to a day, in constant memory. Bins are 1% wide, so a percentile is within 0.5%.
class Histogram {
public:
    Histogram();

    void add(const Reading& reading) {
        ++bins_[reading.bin];
        ++samples_;
        sum_ += reading.ms;
        squares_ += reading.ms * reading.ms;
        lowest_ = std::min(lowest_, reading.ms);
        highest_ = std::max(highest_, reading.ms);
    }
    void merge(const Histogram& other);

    /// The smallest time within which `share` of the samples lie.
    [[nodiscard]] double percentile(double share) const;
    [[nodiscard]] Latency summary() const;
    [[nodiscard]] std::vector<Percentile> curve() const;

private:
    std::vector<std::int64_t> bins_;
    std::int64_t samples_ = 0;
    double sum_ = 0;
    double squares_ = 0;
    double lowest_;
    double highest_ = 0;
};

} // namespace stampede::measure

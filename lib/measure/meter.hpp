#pragma once

#include "measure/histogram.hpp"

#include <string_view>

namespace stampede::measure {

using ErrorCounts = std::map<std::string, std::int64_t>;

void add(Transactions& sum, const Transactions& more);
void add(ErrorCounts& sum, const ErrorCounts& more);

/// `counts` with its rate over `elapsed_s`.
Transactions with_rate(Transactions counts, double elapsed_s);

/// The running form of `Figures`.
struct Meter {
    Transactions transactions;
    Histogram latency;
    ErrorCounts errors;

    void merge(const Meter& other);
    [[nodiscard]] Figures figures(std::string name, double elapsed_s) const;
};

} // namespace stampede::measure

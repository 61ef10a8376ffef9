#pragma once

#include <stampede/figures.hpp>

namespace stampede::report {

/// How far some work has got, ready to be fitted into a line.
struct ProgressLine {
    std::string name{};
    double elapsed_s = 0;
    std::optional<double> done{};
    /// The most telling first.
    std::vector<std::string> figures{};

    /// For a log: `sharded: 5 s, 5 s left, 12.3k tx/s, p99 3.20 ms, 0 errors, 32 conns`.
    [[nodiscard]] std::string plain() const;
    /// For a terminal: with a bar, in at most `width` characters, leaving out what does not fit.
    [[nodiscard]] std::string fitted(std::size_t width, bool colour) const;
};

/// The line for a running load.
ProgressLine progress_line(const Progress& progress);

} // namespace stampede::report

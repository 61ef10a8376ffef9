#pragma once

#include <stampede/report.hpp>

// Thresholds such as `p99<20ms`.
namespace stampede::report {

/// Throws `Error` for the first threshold that cannot be understood.
void validate_requirements(const std::vector<std::string>& thresholds);

/// Holds a run against each threshold. One whose figure was not measured is missed.
std::vector<Requirement> judge(const std::vector<std::string>& thresholds, const Report& report);

/// `p99<20ms MISSED: it was 31.2 ms`.
std::string describe(const Requirement& requirement);

} // namespace stampede::report

#pragma once

#include <stampede/results.hpp>

#include <span>

namespace stampede::test {

/// Results in which no field of any struct is left at its default.
Results everything();

/// A sound run with these commits in each second. Its latency is that of 32 clients at that rate.
Report steady_run(const std::string& name, std::span<const double> rates);
Report steady_run(const std::string& name, double rate, int seconds = 10);

std::string text_of(const Results& results);

} // namespace stampede::test

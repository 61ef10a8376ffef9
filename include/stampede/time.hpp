#pragma once

#include <chrono>

namespace stampede {

/// The clock behind every schedule and latency.
using Clock = std::chrono::steady_clock;
/// A moment on it.
using Instant = Clock::time_point;
/// A span of time. Any `std::chrono` literal of whole units converts to it.
using Duration = std::chrono::nanoseconds;

/// To and from plain numbers, with fractions.
constexpr double to_seconds(Duration span) { return std::chrono::duration<double>(span).count(); }
constexpr double to_milliseconds(Duration span) { return std::chrono::duration<double, std::milli>(span).count(); }
constexpr Duration from_seconds(double seconds) {
    return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

} // namespace stampede

#pragma once

#include <stampede/time.hpp>

#include <algorithm>

namespace stampede::loop {

/// The time, for a run of steps that may each cost little more than reading the clock. Steps share a reading only for
/// as long as they have proved quick.
class BurstClock {
public:
    Instant now() {
        if (--uses_left_ > 0) return reading_;
        const Instant fresh = Clock::now();
        uses_ = fresh - reading_ < std::chrono::microseconds{50} ? std::min(2 * uses_, 64) : 1;
        uses_left_ = uses_;
        reading_ = fresh;
        return fresh;
    }

private:
    Instant reading_;
    int uses_ = 1;
    int uses_left_ = 0;
};

} // namespace stampede::loop

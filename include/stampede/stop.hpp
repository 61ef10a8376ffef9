#pragma once

#include <atomic>
#include <memory>

namespace stampede {

/// Asks running work to end early. Copies share one flag.
class Stop {
public:
    /// Safe from any thread, and from a signal handler.
    void trigger() const noexcept { flag_->store(true); }
    [[nodiscard]] bool triggered() const noexcept { return flag_->load(); }

private:
    std::shared_ptr<std::atomic<bool>> flag_ = std::make_shared<std::atomic<bool>>(false);
};

} // namespace stampede

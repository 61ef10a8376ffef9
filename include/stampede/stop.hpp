#pragma once

#include <atomic>
#include <memory>

namespace stampede {

/// Asks running work to end early. Copies share one flag.
class Stop {
public:
    /// Safe from any thread, and from a signal handler.
    void trigger() const noexcept { flag_->set = true; }

    /// Whether this one, or one that it is a `child` of, has been.
    [[nodiscard]] bool triggered() const noexcept {
        const Flag* flag = flag_.get();
        while (flag != nullptr && !flag->set) flag = flag->parent.get();
        return flag != nullptr;
    }

    /// A handle that this one triggers, and that can also be triggered alone.
    [[nodiscard]] Stop child() const {
        Stop stop;
        stop.flag_->parent = flag_;
        return stop;
    }

private:
    struct Flag {
        std::atomic<bool> set = false;
        std::shared_ptr<const Flag> parent;
    };

    std::shared_ptr<Flag> flag_ = std::make_shared<Flag>();
};

} // namespace stampede

#pragma once

#include "report/progress.hpp"

#include <mutex>

namespace stampede::cli {

/// Progress on standard error: one line that is redrawn on a terminal, and plain lines at intervals elsewhere.
class ProgressDisplay {
public:
    ProgressDisplay();
    ProgressDisplay(const ProgressDisplay&) = delete;
    ProgressDisplay& operator=(const ProgressDisplay&) = delete;
    ~ProgressDisplay() { clear(); }

    [[nodiscard]] bool on_terminal() const { return terminal_; }

    /// Both from any thread.
    void show(const report::ProgressLine& line);
    void clear();

private:
    void log(const report::ProgressLine& line);

    bool terminal_;
    bool colour_;
    std::mutex mutex_;
    std::size_t drawn_ = 0;
    Instant last_drawn_{};
    Instant next_log_{};
    Instant began_ = Clock::now();
};

} // namespace stampede::cli

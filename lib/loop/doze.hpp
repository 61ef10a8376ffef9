#pragma once

#include "loop/handle.hpp"

#include <stampede/time.hpp>

#include <poll.h>

#include <algorithm>
#include <thread>

namespace stampede::loop {

/// Lets replies gather before the loop next looks at its sockets. Waking for each one costs more than all the rest of
/// a pipelined transaction, and takes a core from the server. It blocks the loop, so it is only for one of our own.
class Doze {
public:
    explicit Doze(uv_loop_t* loop) : prepare_(open(this, uv_prepare_init, loop)) {
        uv_prepare_start(prepare_.get(), [](uv_prepare_t* prepare) { static_cast<Doze*>(prepare->data)->doze(); });
    }
    Doze(const Doze&) = delete;
    Doze& operator=(const Doze&) = delete;
    ~Doze() = default;

    /// A socket that was served in this turn of the loop can be left for so long. The least patient one decides.
    void allow(Duration patience) { patience_ = std::min(patience_, patience); }

private:
    void doze() {
        using namespace std::chrono_literals;
        const Duration patience = std::exchange(patience_, Duration::max());
        // The kernel would stretch a shorter sleep to about this.
        if (patience < 50us || patience == Duration::max()) return;
        // libpq reads a few kilobytes at a time, so sleeping on unread input would throttle large results.
        pollfd ready{uv_backend_fd(prepare_->loop), POLLIN, 0};
        if (poll(&ready, 1, 0) == 0) std::this_thread::sleep_for(std::min<Duration>(patience, 1ms));
    }

    Handle<uv_prepare_t> prepare_;
    Duration patience_ = Duration::max();
};

} // namespace stampede::loop

#pragma once

#include "loop/handle.hpp"

#include <deque>
#include <functional>
#include <mutex>

namespace stampede::loop {

/// Runs calls from any thread on one loop, in order, and keeps that loop alive until it is closed.
/// Hold it in a `std::shared_ptr`.
class Mailbox : public std::enable_shared_from_this<Mailbox> {
public:
    explicit Mailbox(uv_loop_t* loop);

    [[nodiscard]] uv_loop_t* loop() const { return loop_; }
    /// From any thread. `call` must not throw. After `close` it is dropped.
    void post(std::function<void()> call);
    /// On the loop's thread: runs what has been posted so far.
    void deliver();
    /// On the loop's thread.
    void close();

private:
    uv_loop_t* loop_;
    std::mutex mutex_;
    std::deque<std::function<void()>> calls_;
    Handle<uv_async_t> async_;
};

} // namespace stampede::loop

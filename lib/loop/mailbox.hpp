#pragma once

#include "loop/handle.hpp"

#include <deque>
#include <functional>
#include <memory_resource>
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
    /// Reuses the queue's blocks, so that a worker's wake allocates nothing.
    std::pmr::unsynchronized_pool_resource blocks_;
    std::pmr::deque<std::function<void()>> calls_{&blocks_};
    Handle<uv_async_t> async_;
};

} // namespace stampede::loop

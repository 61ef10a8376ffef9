#include "loop/mailbox.hpp"

namespace stampede::loop {

Mailbox::Mailbox(uv_loop_t* loop)
    : loop_(loop), async_(open(this, uv_async_init, loop, [](uv_async_t* async) {
          static_cast<Mailbox*>(async->data)->shared_from_this()->deliver();
      })) {}

void Mailbox::post(std::function<void()> call) {
    const std::scoped_lock lock(mutex_);
    if (!async_) return;
    calls_.push_back(std::move(call));
    uv_async_send(async_.get());
}

// One call at a time, because a call may close the mailbox or deliver the rest itself.
void Mailbox::deliver() {
    std::unique_lock lock(mutex_);
    for (std::size_t left = calls_.size(); left > 0 && !calls_.empty(); --left) {
        const std::function<void()> call = std::move(calls_.front());
        calls_.pop_front();
        lock.unlock();
        call();
        lock.lock();
    }
}

void Mailbox::close() {
    const std::scoped_lock lock(mutex_);
    async_.reset();
    calls_.clear();
}

} // namespace stampede::loop

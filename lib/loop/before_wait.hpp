#pragma once

#include "loop/handle.hpp"

#include <functional>

namespace stampede::loop {

/// Makes a call in each turn of the loop, just before it waits on its sockets.
class BeforeWait {
public:
    BeforeWait(uv_loop_t* loop, std::function<void()> action)
        : action_(std::move(action)), prepare_(open(this, uv_prepare_init, loop)) {
        uv_prepare_start(prepare_.get(),
                         [](uv_prepare_t* prepare) { static_cast<BeforeWait*>(prepare->data)->action_(); });
    }
    BeforeWait(const BeforeWait&) = delete;
    BeforeWait& operator=(const BeforeWait&) = delete;
    ~BeforeWait() = default;

private:
    std::function<void()> action_;
    Handle<uv_prepare_t> prepare_;
};

} // namespace stampede::loop

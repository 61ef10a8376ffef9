#pragma once

#include "loop/handle.hpp"

#include <functional>

namespace stampede::loop {

/// Makes a call in each turn of the loop, at the point that the kind of handle stands for.
template <class T, auto Init, auto Start>
class EachTurn {
public:
    EachTurn(uv_loop_t* loop, std::function<void()> action)
        : action_(std::move(action)), handle_(open(this, Init, loop)) {
        Start(handle_.get(), [](T* handle) { static_cast<EachTurn*>(handle->data)->action_(); });
    }
    EachTurn(const EachTurn&) = delete;
    EachTurn& operator=(const EachTurn&) = delete;
    ~EachTurn() = default;

private:
    std::function<void()> action_;
    Handle<T> handle_;
};

/// Just before the loop waits on its sockets.
using BeforeWait = EachTurn<uv_prepare_t, uv_prepare_init, uv_prepare_start>;
/// As soon as it has served those that were ready.
using AfterSockets = EachTurn<uv_check_t, uv_check_init, uv_check_start>;

} // namespace stampede::loop

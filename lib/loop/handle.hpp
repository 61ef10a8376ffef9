#pragma once

#include <stampede/error.hpp>

#include <uv.h>

#include <memory>

namespace stampede::loop {

/// libuv needs a handle's memory until its close callback, which may run after the owner has gone.
struct CloseHandle {
    template <class T>
    void operator()(T* handle) const {
        uv_close(reinterpret_cast<uv_handle_t*>(handle),
                 [](uv_handle_t* closed) { delete reinterpret_cast<T*>(closed); });
    }
};

template <class T>
using Handle = std::unique_ptr<T, CloseHandle>;

inline void require(int status) {
    if (status < 0) throw Error(std::string("the event loop failed: ") + uv_strerror(status), "check `ulimit -n`");
}

/// Initialises a handle with one of the `uv_*_init` functions. Its callbacks find `owner` in `data`.
template <class T, class... Args>
Handle<T> open(void* owner, int (*init)(uv_loop_t*, T*, Args...), uv_loop_t* loop, std::type_identity_t<Args>... args) {
    auto handle = std::make_unique<T>();
    require(init(loop, handle.get(), args...));
    handle->data = owner;
    return Handle<T>(handle.release());
}

/// A loop of our own.
class OwnLoop {
public:
    OwnLoop() {
        require(uv_loop_init(&loop_));
        loop_.data = const_cast<char*>(&mark);
    }
    OwnLoop(const OwnLoop&) = delete;
    OwnLoop& operator=(const OwnLoop&) = delete;
    ~OwnLoop() {
        run();
        uv_loop_close(&loop_);
    }

    static bool is_one(const uv_loop_t* loop) { return loop->data == &mark; }

    uv_loop_t* get() { return &loop_; }
    /// Returns when every handle has been closed.
    void run() { uv_run(&loop_, UV_RUN_DEFAULT); }

private:
    static constexpr char mark = 0;

    uv_loop_t loop_{};
};

} // namespace stampede::loop

#pragma once

#include <coroutine>
#include <cstddef>
#include <exception>
#include <utility>

namespace stampede {

/// The return type of a transaction that is a coroutine. One `Task` may `co_await` another.
/// An empty `Task{}` stands for a transaction that has already said all that it sends.
class [[nodiscard]] Task {
public:
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    // NOLINTBEGIN(readability-convert-member-functions-to-static): the compiler calls these on an object.
    struct ResumeCaller : std::suspend_always {
        [[nodiscard]] std::coroutine_handle<> await_suspend(Handle finished) const noexcept {
            return finished.promise().caller;
        }
    };

    struct promise_type {
        std::coroutine_handle<> caller = std::noop_coroutine();
        std::exception_ptr exception;

        // Under load, frames are reused.
        static void* operator new(std::size_t size);
        static void operator delete(void* frame, std::size_t size) noexcept;

        Task get_return_object() { return Task{Handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        ResumeCaller final_suspend() noexcept { return {}; }
        void return_void() noexcept {}
        void unhandled_exception() noexcept { exception = std::current_exception(); }
    };
    // NOLINTEND(readability-convert-member-functions-to-static)

    Task() = default;
    Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
    Task& operator=(Task&& other) noexcept {
        std::swap(handle_, other.handle_);
        return *this;
    }
    ~Task() {
        if (handle_) handle_.destroy();
    }

    /// Null for an empty `Task`.
    [[nodiscard]] std::coroutine_handle<> handle() const { return handle_; }

    // `co_await` runs it to its end, and throws what it threw.
    [[nodiscard]] bool await_ready() const noexcept { return !handle_ || handle_.done(); }
    [[nodiscard]] std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) const noexcept {
        handle_.promise().caller = caller;
        return handle_;
    }
    void await_resume() const {
        if (handle_ && handle_.promise().exception) std::rethrow_exception(handle_.promise().exception);
    }

private:
    explicit Task(Handle handle) : handle_(handle) {}

    Handle handle_;
};

} // namespace stampede

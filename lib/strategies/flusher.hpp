#pragma once

#include "strategies/feed.hpp"

#include <map>

namespace stampede {

/// Sends the buffer's flushes. Each client has one in flight, and keeps it until it has committed.
class Buffered::Flusher : public Worker {
public:
    Flusher(Buffered& counter, WorkerContext& context);
    ~Flusher() override { feed_->forget(*context_); }

    Task next(Tx& tx) override;
    void settled(const Tx& tx, const Ending& ending) override;
    [[nodiscard]] bool has_backlog() const override;
    void stopping() override;

private:
    struct Client {
        enum class State : std::uint8_t { idle, in_flight, to_resend, retired };

        State state = State::idle;
        /// It was asked for more while in flight, and must be woken.
        bool waiting = false;
        int failures = 0;
        Instant resend_at;
        Batcher batcher;
        Batch batch;
    };

    /// Readies `client.batch`, or tells `tx` why there is none.
    bool ready(Tx& tx, Client& client);

    Buffered* counter_;
    std::shared_ptr<Feed> feed_;
    WorkerContext* context_;
    std::map<int, Client> clients_;
};

} // namespace stampede

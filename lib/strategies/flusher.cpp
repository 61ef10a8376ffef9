#include "strategies/flusher.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace stampede {
namespace {

constexpr std::chrono::milliseconds pause_after_failed_flush{100};
constexpr int most_failures_of_a_flush = 50;

} // namespace

Buffered::Flusher::Flusher(Buffered& counter, WorkerContext& context)
    : counter_(&counter), feed_(counter.feed_), context_(&context) {
    feed_->watch(context);
}

Task Buffered::Flusher::next(Tx& tx) {
    Client& client = clients_[tx.client()];
    if (!ready(tx, client)) return {};
    client.state = Client::State::in_flight;
    client.batch.describe(tx);
    counter_->tally().sending(tx.views());
    return counter_->write(tx, client.batch);
}

bool Buffered::Flusher::ready(Tx& tx, Client& client) {
    const Instant now = Clock::now();
    switch (client.state) {
    case Client::State::retired: tx.no_more(); return false;
    case Client::State::in_flight:
        client.waiting = true;
        tx.not_yet();
        return false;
    case Client::State::to_resend:
        if (now < client.resend_at) tx.not_yet(client.resend_at - now);
        return now >= client.resend_at;
    case Client::State::idle: break;
    }
    if (client.batcher.empty()) {
        ViewBuffer& views = feed_->views();
        if (const auto wait = views.take(now, [&](View view) { client.batcher.add(view); })) {
            views.drained() ? tx.no_more() : tx.not_yet(*wait);
            return false;
        }
    }
    client.batcher.take(counter_->keys(), tx.client(), client.batch);
    return true;
}

void Buffered::Flusher::settled(const Tx& tx, const Ending& ending) {
    Client& client = clients_[tx.client()];
    counter_->tally().settled(tx.views(), ending.outcome);
    if (ending.outcome == Outcome::committed) {
        feed_->views().acknowledge(client.batch.views);
        client.state = Client::State::idle;
        client.failures = 0;
    } else if (ending.outcome == Outcome::unknown) {
        // The engine has given up resending it, so no other flush may take or follow its number.
        client.state = Client::State::retired;
    } else if (++client.failures < most_failures_of_a_flush) {
        client.state = Client::State::to_resend;
        client.resend_at = ending.ended + pause_after_failed_flush;
    } else {
        client.state = Client::State::retired;
        context_->abort_client(tx.client(),
                               fmt::format("a flush failed {} times: {}", client.failures, ending.message));
    }
    if (std::exchange(client.waiting, false)) context_->wake();
}

// Nobody is owed the views that were made up.
bool Buffered::Flusher::has_backlog() const {
    if (counter_->made_up()) return false;
    return std::ranges::any_of(clients_, [&](const auto& entry) {
        const Client& client = entry.second;
        if (client.state == Client::State::retired) return false;
        return client.state != Client::State::idle || !client.batcher.empty() || !feed_->views().drained();
    });
}

void Buffered::Flusher::stopping() {
    if (!counter_->made_up()) feed_->views().close();
}

} // namespace stampede

#include "strategies/flusher.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace stampede {
namespace {

constexpr std::chrono::milliseconds flusher_pause{100};
constexpr std::chrono::seconds flush_counts_as_stalled{1};
constexpr int most_failures_of_a_flush = 50;

} // namespace

Buffered::Flusher::Flusher(Buffered& counter, WorkerContext& context)
    : counter_(&counter), feed_(counter.feed_), context_(&context), taken_(counter.keys().homes()) {
    feed_->watch(context);
}

Task Buffered::Flusher::next(Tx& tx) {
    Client& client = clients_[tx.client()];
    client.producers.resize(taken_.size());
    const Instant now = Clock::now();
    ViewBuffer& views = feed_->views();

    Producer* producer = ready(client, tx.client(), now);
    Duration wait = flusher_pause;
    if (producer == nullptr && wants_more(client, now)) {
        const auto until_due =
            views.take(now, [&](View view) { taken_[counter_->keys().home(view.key)][view.key] += view.count; });
        wait = std::min(wait, until_due.value_or(wait));
        producer = ready(client, tx.client(), now);
    }
    if (producer == nullptr) {
        client.waiting = busy(client);
        views.drained() && !client.waiting ? tx.no_more() : tx.not_yet(wait);
        return {};
    }
    producer->state = Producer::State::in_flight;
    producer->time = now;
    tx.state<Producer*>() = producer;
    producer->batch.describe(tx);
    counter_->tally().sending(tx.views());
    return counter_->write(tx, producer->batch);
}

Buffered::Flusher::Producer* Buffered::Flusher::ready(Client& client, int id, Instant now) {
    for (std::size_t home = 0; home < taken_.size(); ++home) {
        Producer& producer = client.producers[home];
        if (producer.state == Producer::State::to_resend && now >= producer.time) return &producer;
        if (producer.state != Producer::State::idle || taken_[home].empty()) continue;
        for (const auto& [key, count] : std::exchange(taken_[home], {})) producer.batcher.add({key, count});
        producer.batcher.take(counter_->keys(), id, producer.batch);
        return &producer;
    }
    return nullptr;
}

// A slow server pushes back on the source. One that has stalled must not stop the other servers' keys, so its views
// gather in `taken_`, which the number of keys bounds.
bool Buffered::Flusher::wants_more(const Client& client, Instant now) const {
    bool any_idle = false;
    for (std::size_t home = 0; home < taken_.size(); ++home) {
        const Producer& producer = client.producers[home];
        any_idle = any_idle || producer.state == Producer::State::idle;
        const bool stalled = producer.failures > 0 || now - producer.time >= flush_counts_as_stalled;
        if (!taken_[home].empty() && !stalled) return false;
    }
    return any_idle;
}

bool Buffered::Flusher::busy(const Client& client) const {
    for (std::size_t home = 0; home < taken_.size(); ++home) {
        const Producer::State state = client.producers[home].state;
        if (state == Producer::State::retired) continue;
        if (state != Producer::State::idle || !taken_[home].empty()) return true;
    }
    return false;
}

void Buffered::Flusher::settled(const Tx& tx, const Ending& ending) {
    Producer& producer = *tx.state<Producer*>();
    counter_->tally().settled(tx.views(), ending.outcome);
    if (ending.outcome == Outcome::committed) {
        feed_->views().acknowledge(producer.batch.views);
        producer.state = Producer::State::idle;
        producer.failures = 0;
    } else if (ending.outcome == Outcome::failed && ++producer.failures < most_failures_of_a_flush) {
        producer.state = Producer::State::to_resend;
        producer.time = ending.ended + flusher_pause;
    } else {
        // No other flush may take or follow this one's number.
        producer.state = Producer::State::retired;
        context_->abort_client(tx.client(), fmt::format("a flush could not be stored: {}", ending.message));
    }
    if (std::exchange(clients_[tx.client()].waiting, false)) context_->wake();
}

// Nobody is owed the views that were made up.
bool Buffered::Flusher::has_backlog() const {
    if (counter_->made_up()) return false;
    return !feed_->views().drained() ||
           std::ranges::any_of(clients_, [&](const auto& entry) { return busy(entry.second); });
}

void Buffered::Flusher::stopping() {
    if (!counter_->made_up()) feed_->views().close();
}

} // namespace stampede

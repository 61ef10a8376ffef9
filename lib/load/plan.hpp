#pragma once

#include "load/board.hpp"
#include "load/schedule.hpp"
#include "loop/mailbox.hpp"
#include "pg/target.hpp"

#include <stampede/scenario.hpp>

// What the conductor hands to the loops. It stays as it is while they run.
namespace stampede::load {

struct ServerPlan {
    std::string name;
    pg::Target target;
    bool citus = false;
    /// Behind a pooler that may hand each transaction to another backend.
    bool shared_backends = false;
};

struct GroupPlan {
    std::string name;
    bool main = false;
    int clients = 1;
    int depth = 1;
    std::optional<Schedule> schedule{};
    std::size_t parts = 0;
    /// Only the main group has these.
    std::optional<std::int64_t> transactions{};
    std::optional<Duration> latency_limit{};
    Duration hold{};
    int duplicates = 1;
    bool connect_each = false;
};

struct Plan {
    const Options& options;
    const HashRing& ring;
    std::vector<ServerPlan> servers;
    /// The main one first.
    std::vector<GroupPlan> groups;
    std::shared_ptr<Board> board;
};

class Crew;

/// A worker and its line to the engine. It outlives the load, so that a scenario can consult its workers afterwards.
class Post final : public WorkerContext {
public:
    Post(std::shared_ptr<loop::Mailbox> mailbox, std::size_t group_place, int index, int count)
        : group(group_place), mailbox_(std::move(mailbox)), index_(index), count_(count) {}

    [[nodiscard]] int index() const override { return index_; }
    [[nodiscard]] int count() const override { return count_; }
    [[nodiscard]] uv_loop_t* loop() const { return mailbox_->loop(); }
    void wake() override;
    void abort_client(int client, const std::string& reason) override;
    [[nodiscard]] Instant measured_from() const override;

    const std::size_t group;
    /// Set and read on the loop, while the load runs.
    Crew* crew = nullptr;

private:
    std::shared_ptr<loop::Mailbox> mailbox_;
    int index_;
    int count_;
    std::atomic<bool> wake_posted_ = false;

public:
    /// Last, so that it is destroyed first.
    std::unique_ptr<Worker> worker;
};

} // namespace stampede::load

#pragma once

#include "methods/generated_table.hpp"
#include "methods/reading.hpp"

#include <stampede/scenario.hpp>

namespace stampede::methods {

struct TrafficOptions {
    std::string name{};
    bool inserts_only = false;
    /// What readers send; null for no readers.
    const Reading* reading = nullptr;
    /// Whether the read is a lagging count of all rows, which can be dated.
    bool dates_answers = false;
    std::vector<std::string> upkeep{};
    Duration every{};
};

/// Writers on a generated table, with a method's readers and upkeep beside them. It serves for one run.
/// Half the writes insert, a quarter move a recent row to another video, and a quarter delete one.
class Traffic : public Scenario {
public:
    Traffic(const Workspace& workspace, GeneratedTable& table, TrafficOptions options);
    ~Traffic() override;

    [[nodiscard]] std::string name() const override;
    std::vector<Group> side_groups() override;
    std::unique_ptr<Worker> worker(WorkerContext& context) override;

    /// From any thread: the writes that have committed.
    [[nodiscard]] std::int64_t writes() const;
    /// The age of the oldest answer that a reader got.
    [[nodiscard]] std::optional<Duration> staleness() const;
    /// The first error of a reader or of upkeep; empty if there was none.
    [[nodiscard]] std::string trouble() const;

private:
    struct State;
    class Writer;
    class Reader;
    class Upkeep;
    std::unique_ptr<State> state_;
};

} // namespace stampede::methods

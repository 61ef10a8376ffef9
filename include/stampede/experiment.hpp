#pragma once

#include <stampede/workload.hpp>

struct uv_loop_s;

namespace stampede {

/// A run on the caller's libuv loop, which it keeps alive until the run ends, and never runs, blocks or stops.
/// Make, use and destroy it on that loop's thread. The scenario must outlive it.
class Experiment {
public:
    /// Starts the run, and calls `on_done` on the loop when it has ended; that must not throw.
    /// Throws `Error` for bad options.
    Experiment(uv_loop_s* loop, Scenario& scenario, Options options, std::function<void(Experiment&)> on_done = {});
    Experiment(const Experiment&) = delete;
    Experiment& operator=(const Experiment&) = delete;
    /// Abandons a run that has not ended, and waits for its tear-down. Run the loop once more before closing it.
    ~Experiment();

    /// Whether the run has ended, tear-down included.
    [[nodiscard]] bool done() const;
    /// Once done: the report. Throws what set-up threw, if nothing ran.
    [[nodiscard]] const Report& report() const;

private:
    class Impl;
    std::unique_ptr<Impl> impl_;
};

/// Runs a scenario to its end. Throws `Error` if nothing could be run; later trouble is in the report.
Report run(Scenario& scenario, const Options& options);
Report run(Scenario&& scenario, const Options& options);
/// The same for one kind of transaction.
Report run(Body transaction, const Options& options);

} // namespace stampede

#include "methods/trial.hpp"

#include "methods/traffic.hpp"
#include "report/format.hpp"

#include <stampede/error.hpp>
#include <stampede/experiment.hpp>
#include <stampede/units.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <thread>

namespace stampede::methods {
namespace {

using namespace std::chrono_literals;

// The user's events and thresholds are about the measured load alone.
Options unobserved(Options load) {
    load.at.clear();
    load.require.clear();
    load.sample_server = false;
    return load;
}

void expect_whole(const Report& report) {
    if (report.interrupted) throw Interrupted();
    if (!report.cut_short.empty()) throw Error(report.cut_short);
    if (report.transactions.committed > 0) return;
    const auto& messages = report.error_messages;
    throw Error("no write committed in the time",
                messages.empty() ? "they may have been waiting for locks; raise --duration" : messages.begin()->second);
}

class Trial {
public:
    Trial(const Workspace& workspace, GeneratedTable& table, const Method& method, const SqlVariables& variables,
          Report& report, Count& count)
        : workspace_(workspace), table_(table), session_(table.session()), method_(method), variables_(variables),
          reading_(method, variables), report_(report), count_(count) {}

    void run() {
        install();
        if (!count_.skipped.empty()) return;
        measure();
        workspace_.step("checking " + method_.name);
        audit_under_writes();
        if (method_.kind != CountKind::estimate) audit_at_rest();
    }

private:
    [[nodiscard]] TrafficOptions traffic_options() const {
        return {.name = method_.name,
                .inserts_only = method_.inserts_only,
                .upkeep = method_.statements("upkeep", variables_),
                .every = method_.every};
    }

    void install() {
        workspace_.step("setting up " + method_.name);
        const Instant start = Clock::now();
        method_.run(session_, "set-up", variables_);
        method_.run(session_, "upkeep", variables_);
        set_up_time_ = Clock::now() - start;
        const Snapshot snapshot(session_);
        count_.skipped = reading_.wrong_plan(session_);
    }

    std::map<std::string, double> meters() {
        std::map<std::string, double> levels;
        for (const Row& row : method_.run(session_, "meters", variables_)) {
            levels[row.get<std::string>(0)] = row.get<double>(1);
        }
        return levels;
    }

    void measure() {
        TrafficOptions options = traffic_options();
        options.reading = &reading_;
        options.dates_answers = method_.kind == CountKind::lagging && method_.counts == "rows";
        Traffic traffic(workspace_, table_, options);
        auto levels = meters();

        report_ = stampede::run(traffic, workspace_.load);
        report_.schema = table_.schema();
        report_.parameters.insert({{"width", std::to_string(workspace_.options.width)},
                                   {"batch", std::to_string(workspace_.options.batch)},
                                   {"readers", std::to_string(workspace_.options.readers)},
                                   {"read pause", text::format_duration(workspace_.options.read_pause)}});
        if (const auto readers = std::ranges::find(report_.groups, "readers", &Figures::name);
            readers != report_.groups.end()) {
            count_.reads = readers->latency_ms.samples;
            count_.read_p50_ms = readers->latency_ms.p50;
            count_.read_p99_ms = readers->latency_ms.p99;
        }
        count_.set_up_ms = to_milliseconds(set_up_time_);
        if (const auto staleness = traffic.staleness()) note_staleness(*staleness);
        expect_whole(report_);
        if (!traffic.trouble().empty()) throw Error(traffic.trouble());

        for (const auto& [name, level] : meters()) {
            report_.metrics.push_back(
                {name, (level - levels[name]) / static_cast<double>(traffic.writes()), "a write"});
        }
        const Rows elsewhere = method_.run(session_, "storage", variables_);
        count_.extra_bytes = table_.bookkeeping("extra-bytes").get<std::int64_t>(0) +
                             (elsewhere.empty() ? 0 : elsewhere.get<std::optional<std::int64_t>>(0).value_or(0));
    }

    void note_staleness(Duration staleness) {
        count_.staleness_ms = to_milliseconds(staleness);
        if (to_seconds(staleness) < 0.75 * (report_.elapsed_s + report_.warm_up_s)) return;
        report_.notes.emplace_back("its answer was as old as the load, and may get older; raise --duration");
    }

    Answer audit() {
        const Snapshot snapshot(session_);
        Answer answer = reading_.read(session_);
        reading_.verify(session_, answer);
        return answer;
    }

    // The truth takes a scan, which would slow the measured writers, so it has a load of its own.
    void audit_under_writes() {
        Traffic traffic(workspace_, table_, traffic_options());
        std::exception_ptr trouble;
        Options load = unobserved(workspace_.load);
        load.duration = 24h;
        load.warm_up = {};
        load.on_progress = {};
        load.at = {{.name = "check", .action = [&](Run& run) {
                        try {
                            take_audits(traffic);
                        } catch (...) {
                            trouble = std::current_exception();
                        }
                        run.end_load();
                    }}};
        const Report writers = stampede::run(traffic, load);
        if (trouble) std::rethrow_exception(trouble);
        expect_whole(writers);
        if (!traffic.trouble().empty()) throw Error(traffic.trouble());
        if (worst_) worst_->fill(count_);
    }

    void take_audits(const Traffic& traffic) {
        const Instant start = Clock::now();
        while (traffic.writes() == 0 && Clock::now() < start + 5s) pause(1ms);
        {
            const Snapshot snapshot(session_);
            reading_.weigh(session_, count_);
        }
        const Duration duration = workspace_.load.duration.value_or(default_count_duration);
        const bool kept_exact = method_.kind == CountKind::exact && !method_.read_only;
        // A lagging count is furthest out just before its upkeep.
        const Duration span = method_.kind == CountKind::lagging ? std::min(method_.every, duration) : duration / 6;
        do {
            Answer answer = audit();
            ++audits_;
            if (method_.kind == CountKind::exact && !answer.difference.empty()) {
                fail("under writes, in one snapshot, " + answer.difference);
                worst_ = std::move(answer);
                return;
            }
            // Of random estimates the worst would depend on how many were drawn, so the first stands.
            if (!worst_ || answer.distance() > worst_->distance()) worst_ = std::move(answer);
        } while (method_.kind != CountKind::estimate && (Clock::now() < start + span || (kept_exact && audits_ < 3)));
    }

    void audit_at_rest() {
        if (report_.verdict == Verdict::fail) return;
        if (!method_.inserts_only) table_.bookkeeping("change-oldest");
        table_.bookkeeping("roll-back");
        const Answer answer = method_.kind == CountKind::lagging ? catch_up() : audit();
        if (method_.kind == CountKind::exact || !answer.difference.empty()) {
            count_.error.reset();
            answer.fill(count_);
        }
        if (!answer.difference.empty()) return fail("after the writes and a rollback, " + answer.difference);
        report_.verdict = Verdict::pass;
        report_.verdict_detail = "equal to the truth once the writes had stopped and it had caught up";
        if (method_.kind == CountKind::lagging) return;
        count_.staleness_ms = 0;
        report_.verdict_detail =
            fmt::format("equal to the truth in {} under writes, and after them", report::counted(audits_, "snapshot"));
    }

    Answer catch_up() {
        for (int round = 1;; ++round) {
            method_.run(session_, "upkeep", variables_);
            Answer answer = audit();
            if (answer.difference.empty() || round == 10) return answer;
            pause(std::min<Duration>(method_.every, 500ms));
        }
    }

    void pause(Duration time) const {
        if (workspace_.load.stop.triggered()) throw Interrupted();
        std::this_thread::sleep_for(time);
    }

    void fail(const std::string& detail) {
        report_.verdict = Verdict::fail;
        report_.verdict_detail = detail;
    }

    const Workspace& workspace_;
    GeneratedTable& table_;
    Session& session_;
    const Method& method_;
    const SqlVariables& variables_;
    Reading reading_;
    Report& report_;
    Count& count_;
    Duration set_up_time_{};
    std::optional<Answer> worst_;
    int audits_ = 0;
};

} // namespace

SqlVariables variables_for(const Method& method, const GeneratedTable& table, const std::string& extension_schema) {
    SqlVariables variables = table.variables();
    variables["extension_schema"] = extension_schema;
    if (method.counts == "filtered") variables["where"] = example_filter;
    return variables;
}

void run_trial(const Workspace& workspace, GeneratedTable& table, const Method& method, const SqlVariables& variables,
               Report& report) {
    Count count = report.count.value_or(Count{});
    try {
        Trial(workspace, table, method, variables, report, count).run();
    } catch (...) {
        report.count = count;
        throw;
    }
    report.count = count;
}

double bare_write_rate(const Workspace& workspace, GeneratedTable& table, bool inserts_only) {
    Traffic traffic(workspace, table, {.name = "bare table", .inserts_only = inserts_only});
    const Report report = run(traffic, unobserved(workspace.load));
    expect_whole(report);
    return report.transactions.per_second;
}

} // namespace stampede::methods

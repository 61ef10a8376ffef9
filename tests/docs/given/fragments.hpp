#pragma once

#include <stampede/stampede.hpp>

#include <cstdlib>
#include <fstream>
#include <iostream>

// What the C++ fragments of the docs take for granted.
namespace docs {

using namespace std::chrono_literals;

inline bool a_run_went_wrong = false;

/// A missed threshold, 4, is a claim about speed, which a busy machine may miss.
inline bool ended_well(int status) { return status == 0 || status == 4; }

/// A comparison of such short runs may also be inconclusive, 2.
inline int status(int returned) { return (ended_well(returned) || returned == 2) && !a_run_went_wrong ? 0 : 1; }

// A fragment finds this namespace first, so that its `stampede::run` is short and is judged.
namespace stampede {

using namespace ::stampede;

template <class Load>
Report run(Load&& load, Options options) {
    constexpr Duration moment = 200ms;
    const Duration skipped = options.at.empty() ? Duration{} : options.at.front().at - moment;
    for (TimedEvent& event : options.at) event.at -= skipped;
    if (options.stages.empty()) options.duration = moment + (options.at.empty() ? Duration{} : options.at.back().at);

    Report report = ::stampede::run(std::forward<Load>(load), options);
    if (!ended_well(exit_status(report)) || report.transactions.committed == 0) {
        std::cerr << report;
        a_run_went_wrong = true;
    }
    return report;
}

} // namespace stampede

/// The names that a fragment may use without declaring them.
struct Given {
    /// The page's server.
    struct {
        static std::string dsn() { return std::getenv("DSN"); }
    } server;
    std::string dsn = server.dsn();
    stampede::Options options{.dsn = dsn, .clients = 4};

    static void browse(stampede::Tx& tx) { tx.send_unprepared("SELECT items FROM stock"); }
    static void buy(stampede::Tx& tx) { tx.send_unprepared("UPDATE stock SET items = items - 1 WHERE items > 0"); }

    int views_left = 10'000;
    std::optional<std::int64_t> next_view() {
        if (views_left == 0) return std::nullopt;
        return 1 + --views_left % 1000;
    }
};

} // namespace docs

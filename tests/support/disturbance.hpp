#pragma once

#include "support/shown.hpp"
#include "support/support.hpp"

#include <stampede/run.hpp>

// For tests that do something to a running load.
namespace stampede::test {

/// A load of four clients that lasts just as long as `action`.
inline Options during(const std::string& dsn, std::function<void(Run&)> action) {
    using namespace std::chrono_literals;
    return {.dsn = dsn, .clients = 4, .duration = 100ms, .at = {{50ms, "test", std::move(action)}}};
}

/// Waits until `query` gives true, and throws if it never does.
inline void await_true(Session& session, const std::string& query) {
    if (!eventually([&] { return session.value<bool>(query); })) throw Error("never true: " + query);
}

/// Waits until the number that `query` gives has risen by `rise`.
inline void await_rise(Session& session, const std::string& query, std::int64_t rise = 1) {
    const auto goal = session.value<std::int64_t>("SELECT coalesce((" + query + "), 0)::bigint") + rise;
    await_true(session, "SELECT coalesce((" + query + "), 0) >= " + std::to_string(goal));
}

/// Waits until a built-in strategy has stored more views.
inline void await_views(const Run& run, std::int64_t rise = 1) {
    Session session = run.connect(0);
    await_rise(session, "SELECT sum(views) FROM " + run.schema() + ".view_counts", rise);
}

} // namespace stampede::test

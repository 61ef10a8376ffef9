#include "load/conduct/capacity.hpp"

#include <stampede/error.hpp>

#include <fmt/core.h>
#include <sys/resource.h>

#include <thread>

namespace stampede::load {

void require_descriptors(std::int64_t connections, int threads) {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    const auto needed = static_cast<rlim_t>(connections + 16 + 4 * std::int64_t{threads});
    if (needed <= limit.rlim_cur) return;
    throw Error(fmt::format("{} connections need {} file descriptors, and this process may open {}", connections,
                            needed, limit.rlim_cur),
                fmt::format("lower --clients, or raise the limit: ulimit -n {}", needed));
}

void require_slots(Session& session, int clients) {
    // Other roles' rows hide their backend_type, but only a client has both a database and a user.
    const std::string free_slots = R"(
        SELECT current_setting('max_connections')::int,
               CASE WHEN current_setting('is_superuser')::bool THEN 0
                    ELSE current_setting('superuser_reserved_connections')::int END
               + (SELECT count(*) FROM pg_stat_activity
                  WHERE datid IS NOT NULL AND usesysid IS NOT NULL
                    AND coalesce(backend_type, 'client backend') = 'client backend'))";
    // The backends of a run that has just ended take a moment to go.
    int fewest_taken = INT32_MAX;
    for (int unchanged = 0;; ++unchanged) {
        Rows slots;
        try {
            slots = session.query(free_slots);
        } catch (const SqlError& error) {
            // A role that may not look finds out by connecting.
            if (error.sqlstate() == "42501") return;
            throw;
        }
        const int most = slots.get<int>(0);
        const int taken = slots.get<int>(1);
        if (most - taken >= clients) return;
        if (taken < fewest_taken) unchanged = 0;
        fewest_taken = std::min(fewest_taken, taken);
        if (clients >= most || unchanged == 20) {
            throw Error(fmt::format("the server accepts {} more connections, and --clients asks for {}",
                                    std::max(most - taken, 0), clients),
                        fmt::format("lower --clients, or raise max_connections (now {})", most));
        }
        std::this_thread::sleep_for(std::chrono::milliseconds{50});
    }
}

void require_pool(const Run& run, std::size_t server, int clients) {
    const Options& options = run.options();
    // Not the sampler, which only borrows a backend if one is spare.
    const int beside = (options.old_snapshot ? 1 : 0) + (options.at.empty() ? 0 : 1);
    std::vector<Session> held;
    while (std::ssize(held) < clients + beside) {
        const auto served = std::ssize(held);
        Session& session = held.emplace_back(run.connect(server));
        session.limit(options.stop, options.connect_timeout);
        try {
            session.execute("SELECT 1");
        } catch (const SqlError&) {
            throw Error(fmt::format("the pooler has backends for {} more clients, and the run needs {}",
                                    std::max<std::int64_t>(served - beside, 0), clients),
                        "lower --clients, or raise its pool size, or use transaction mode");
        }
    }
}

} // namespace stampede::load

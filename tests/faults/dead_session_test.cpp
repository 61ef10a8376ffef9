#include "faults/fixtures.hpp"
#include "support/pooler.hpp"

#include <future>

namespace stampede::test {
namespace {

// The time-out only ends a wait that would otherwise hang the test.
Session watchful(const std::string& dsn, Duration inquiry_limit = 30s) {
    return Session(dsn, {.connect_timeout = inquiry_limit, .timeout = 60s, .patience = 100ms});
}

/// The error of a statement that ends on the server after the network has died.
std::string error_of_lost_reply(Session& session, Proxy& proxy) {
    Session holder(victim().dsn());
    holder.execute("SELECT pg_advisory_lock(8)");
    auto error = std::async(std::launch::async,
                            [&] { return error_of([&] { session.execute("SELECT pg_advisory_xact_lock(8)"); }); });
    await_true(holder, "SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted");
    proxy.deaden();
    holder.execute("SELECT pg_advisory_unlock(8)");
    return error.get();
}

} // namespace

TEST_CASE("a session gives up a dead connection to a server that answers others") {
    Proxy proxy(victim());
    Session session = watchful(proxy.dsn());
    std::string error;
    SUBCASE("the request is lost") {
        proxy.deaden();
        error = error_of([&] { session.execute("SELECT 1"); });
    }
    SUBCASE("the reply is lost") { error = error_of_lost_reply(session, proxy); }
    SUBCASE("the backend is gone") {
        const int backend = session.value<int>("SELECT pg_backend_pid()");
        proxy.deaden();
        Session(victim().dsn()).query("SELECT pg_terminate_backend($1)", backend);
        error = error_of([&] { session.execute("SELECT 1"); });
    }
    CHECK(contains(error, "has gone silent, and is not working on the statement"));
    CHECK_FALSE(session.connected());
}

TEST_CASE("a session waits for a long statement, whether it computes, waits for a lock or is not tracked") {
    Session holder(victim().dsn());
    holder.execute("SELECT pg_advisory_lock(7)");
    const auto patiently = [](const char* setting, const char* sql) {
        return std::async(std::launch::async,
                          [=] { return error_of([&] { watchful(victim().dsn() + setting).execute(sql); }); });
    };
    auto locked = patiently("", "SELECT pg_advisory_lock(7)");
    auto busy = patiently("", "DO $$ BEGIN WHILE clock_timestamp() < now() + '1.6 s' LOOP END LOOP; END $$");
    CHECK(patiently(" options='-c track_activities=off'", "SELECT pg_sleep(1.6)").get() == "");
    holder.execute("SELECT pg_advisory_unlock(7)");
    CHECK(locked.get() == "");
    CHECK(busy.get() == "");
}

TEST_CASE("behind a pooler, a session waits for a long statement, even on the pool's last backend") {
    SKIP_UNLESS(!pgbouncer_program().empty(), "PgBouncer is not installed");
    for (const int backends : {1, 4}) {
        const Pooler pooler("transaction", backends, victim().dsn());
        CHECK(error_of([&] { watchful(pooler.dsn, 200ms).execute("SELECT pg_sleep(2)"); }) == "");
    }
}

TEST_CASE("behind a pooler, a session gives up a dead connection of the pool's") {
    SKIP_UNLESS(!pgbouncer_program().empty(), "PgBouncer is not installed");
    Proxy proxy(victim());
    const Pooler pooler("transaction", 4, proxy.dsn());
    Session session = watchful(pooler.dsn, 2s);
    session.execute("SELECT 1");
    proxy.deaden();
    CHECK(contains(error_of([&] { session.execute("SELECT 2"); }), "is not working on the statement"));
}

} // namespace stampede::test

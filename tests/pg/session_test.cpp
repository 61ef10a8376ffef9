#include "support/support.hpp"

#include <stampede/stampede.hpp>

#include <thread>

using namespace stampede;
using namespace std::chrono_literals;
using test::contains;
using test::error_of;

TEST_CASE("a session reports the SQLSTATE, and goes on after an error") {
    Session session(test::new_database());
    try {
        session.execute("CREATE TABLE t (n int); SELECT 1 / 0");
        FAIL("no error");
    } catch (const SqlError& error) {
        CHECK(error.sqlstate() == "22012");
    }
    CHECK(session.value<bool>("SELECT to_regclass('t') IS NULL"));
    CHECK_FALSE(session.behind_pooler());
}

TEST_CASE("a copy stores all of its rows or none, and the session goes on") {
    Session session(test::new_database());
    session.execute("CREATE TABLE t (n int, pad text)");
    // Far more than a socket holds, in pieces that are larger than one write.
    const std::string pad(3'000'000, 'x');
    const auto copy = [&](const std::function<std::string(int)>& number) {
        int made = 0;
        return session.copy("COPY t FROM STDIN", [&](std::string& data) {
            if (made < 10) data += number(++made) + '\t' + pad + '\n';
        });
    };
    CHECK(copy([](int n) { return std::to_string(n); }) == 10);
    CHECK(contains(error_of([&] { copy([](int n) { return n == 2 ? "two" : "1"; }); }), "invalid input syntax"));
    CHECK(error_of([&] { copy([](int n) { return n < 5 ? "1" : throw Error("no more"); }); }) == "no more");
    const Stop stop;
    session.limit(stop);
    CHECK_THROWS_AS(copy([&](int n) {
                        if (n == 5) stop.trigger();
                        return "1";
                    }),
                    Interrupted);
    session.limit({});
    CHECK(session.value<int>("SELECT sum(n) FROM t") == 55);
    CHECK(session.value<int>("SELECT sum(length(pad)) FROM t") == 30'000'000);

    const auto backend = session.value<int>("SELECT pg_backend_pid()");
    CHECK_THROWS_AS(copy([&](int n) {
                        if (n == 3)
                            Session(test::server().dsn()).query("SELECT pg_terminate_backend($1, 10000)", backend);
                        return "1";
                    }),
                    SqlError);
    CHECK_FALSE(session.connected());
}

TEST_CASE("a stream visits every row, and survives a visitor that throws") {
    Session session(test::server().dsn());
    std::int64_t sum = 0;
    session.stream("SELECT generate_series(1, 5000)", [&](const Row& row) { sum += row.get<int>(0); });
    CHECK(sum == 12'502'500);
    CHECK(error_of([&] { session.stream("SELECT generate_series(1, 5000)", [](const Row&) { throw Error("no"); }); }) ==
          "no");
    CHECK(session.value<int>("SELECT 3") == 3);
}

TEST_CASE("a stop cancels the running statement, and a time-out closes the connection") {
    const Stop stop;
    Session session(test::server().dsn(), {.stop = stop});
    std::thread stopper([&] {
        Session watcher(test::server().dsn());
        test::eventually([&] {
            return watcher.value<bool>("SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
        });
        stop.trigger();
    });
    CHECK_THROWS_AS(session.execute("SELECT pg_sleep(600)"), Interrupted);
    stopper.join();

    Session impatient(test::server().dsn(), {.timeout = 50ms});
    CHECK(contains(error_of([&] { impatient.execute("SELECT pg_sleep(5)"); }), "did not answer"));
    CHECK_FALSE(impatient.connected());
}

TEST_CASE("quoted text stays text") {
    Session session(test::server().dsn());
    const std::string hostile = R"(a'b"c\'; SELECT 1 --)";
    for (const std::string setting : {"on", "off"}) {
        session.execute("SET standard_conforming_strings = " + setting);
        const Rows rows = session.execute("SELECT " + quote_literal(hostile) + " AS " + quote_identifier(hostile));
        CHECK(rows.get<std::string>(0) == hostile);
        CHECK(rows.column_name(0) == hostile);
    }
}

TEST_CASE("no part of a password reaches the message about a bad connection string") {
    for (const char* dsn :
         {"host=127.0.0.1 password=top secret", "postgresql://u:top%zzsecret@127.0.0.1/db",
          "postgresql://u:top@secret@127.0.0.1/db", "postgresql://u:secret/top@127.0.0.1/db",
          "postgresql://u:123/secret@127.0.0.1/db", "postgre://u:secret@127.0.0.1/db", "u:secret@127.0.0.1/db"}) {
        CAPTURE(dsn);
        const std::string message = error_of([&] { const Session session(dsn); });
        CHECK(contains(message, "malformed"));
        CHECK_FALSE(contains(message, "secret"));
    }
}

#include "support/support.hpp"

#include <stampede/stampede.hpp>

#include <future>

using namespace stampede;
using namespace std::chrono_literals;
using test::contains;

namespace {

/// A buffered counter with one more statement in its set-up.
class AlteredBuffered : public Buffered {
public:
    AlteredBuffered(ViewSource source, std::string change)
        : Buffered({.flush_size = 100}, std::move(source)), change_(std::move(change)) {}

    void set_up(Run& run) override {
        Buffered::set_up(run);
        run.session().execute("SET LOCAL search_path = " + run.schema() + ";" + change_);
    }

private:
    std::string change_;
};

void add_a_thousand(ViewBuffer& views) {
    for (int i = 0; i < 1000; ++i) views.add(1);
}

} // namespace

TEST_CASE("views from the caller's own thread are flushed by age, and acknowledged once stored") {
    const CounterOptions options{.keys = 5, .flush_age = 5ms};
    ViewBuffer views{options};
    Buffered counter{options, views};
    for (const int key : {2, 5, 2}) views.add(key);
    CHECK(views.acknowledged() == 0);

    auto report =
        std::async(std::launch::async, [&] { return run(counter, {.dsn = test::server().dsn(), .clients = 3}); });
    CHECK(test::eventually([&] { return views.acknowledged() == 3; }));
    for (int i = 0; i < 1'000'000; ++i) views.add(1 + i % 5);
    views.close();

    const Report result = report.get();
    CHECK(result.verdict == Verdict::pass);
    CHECK(result.views->recorded == 1'000'003);
    CHECK(views.acknowledged() == 1'000'003);
}

TEST_CASE("when the duration ends, what was added is still stored") {
    std::int64_t added = 0;
    Buffered counter{{.flush_size = 1000}, [&](ViewBuffer& views) {
                         while (views.add(1)) ++added;
                     }};
    const Report report = run(counter, {.dsn = test::server().dsn(), .clients = 2, .depth = 8, .duration = 100ms});
    CHECK(report.verdict == Verdict::pass);
    CHECK(report.views->recorded == added);
}

TEST_CASE("a flush that fails is kept, and sent again") {
    AlteredBuffered counter{add_a_thousand, R"(
        CREATE SEQUENCE tries;
        ALTER TABLE video_counters ADD CHECK (nextval('tries') NOT IN (3, 4, 9)))"};
    const Report report = run(counter, {.dsn = test::server().dsn(), .clients = 2});
    CHECK(report.transactions.failed == 3);
    CHECK(report.verdict == Verdict::pass);
    CHECK(report.views->recorded == 1000);
}

TEST_CASE("a source that throws cuts the run short, and its views so far are stored") {
    Buffered counter{{}, [](ViewBuffer& views) {
                         add_a_thousand(views);
                         views.add(2);
                     }};
    const Report report = run(counter, {.dsn = test::server().dsn(), .clients = 1});
    CHECK(contains(report.cut_short, "key 2 is outside"));
    CHECK(report.views->recorded == 1000);
}

TEST_CASE("a run that cannot start releases its source") {
    AlteredBuffered counter{[](ViewBuffer& views) {
                                while (views.add(1)) {
                                }
                            },
                            "SELECT 1 / 0"};
    CHECK(contains(test::error_of([&] { run(counter, {.dsn = test::server().dsn()}); }), "division by zero"));
}

TEST_CASE("only two flushes that share a key are sent at a time, and others are not held back") {
    const auto sent_while_locked = [](std::int64_t keys, std::int64_t expected) {
        const CounterOptions options{.keys = keys, .flush_size = 1};
        ViewBuffer views{options};
        Buffered counter{options, views};
        std::int64_t waiting = 0;
        const auto lock = [&](Run& run) {
            Session locker = run.connect(0);
            Session watcher = run.connect(0);
            locker.execute("BEGIN; LOCK " + run.schema() + ".video_counters");
            for (int i = 0; i < 5; ++i) views.add(1 + i % keys);
            const std::string sql = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND "
                                    "application_name = $1 || ' load'";
            test::eventually([&] { return watcher.value<std::int64_t>(sql, run.schema()) >= expected; });
            waiting = watcher.value<std::int64_t>(sql, run.schema());
            views.close();
        };
        const Report report = run(counter, {.dsn = test::server().dsn(), .clients = 8, .at = {{0s, "lock", lock}}});
        CHECK(report.views->recorded == 5);
        return waiting;
    };
    CHECK(sent_while_locked(1, 2) == 2);
    CHECK(sent_while_locked(5, 5) == 5);
}

TEST_CASE("a migration can change the type of any strategy's counter column") {
    const SqlFile change{R"(
        SELECT format('ALTER TABLE %I ALTER views TYPE integer', table_name)
        FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
        WHERE table_schema = :'schema' AND column_name = 'views' AND table_type = 'BASE TABLE' \gexec)",
                         "change"};
    for (const std::string name : {"hot-row", "sharded", "ledger", "buffered", "queued"}) {
        const auto counter = make_strategy(name, {.readers = 1, .flush_size = 10});
        const Report report = run(
            *counter, {.dsn = test::server().dsn(), .clients = 2, .duration = 50ms, .at = {sql_event(20ms, change)}});
        CHECK_MESSAGE(exit_status(report) == 0, report);
        CHECK(report.verdict == Verdict::pass);
    }
}

TEST_CASE("on a ring, a stalled server holds up only its own keys") {
    const Keys keys{10, 0, HashRing{{{"pgshard1"}, {"pgshard2"}}}};
    std::array<std::int64_t, 2> key_on{};
    for (std::int64_t key = 1; key <= keys.count(); ++key) key_on[keys.owner(key)] = key;

    std::atomic<ViewBuffer*> buffer = nullptr;
    Buffered counter{{.keys = 10, .flush_size = 100}, [&](ViewBuffer& views) {
                         buffer = &views;
                         while (views.add(key_on[0]) && views.add(key_on[1])) {
                         }
                     }};
    const auto stall = [&](Run& run) {
        Session locker = run.connect(0);
        locker.execute("BEGIN; LOCK " + run.schema() + ".video_counters");
        const std::int64_t goal = buffer.load()->added() + 5000;
        if (!test::eventually([&] { return buffer.load()->acknowledged() > goal; })) throw Error("all keys stalled");
    };
    const Servers ring{test::new_database(), test::new_database()};
    const Report report = run(counter, {.dsn = ring, .clients = 2, .duration = 50ms, .at = {{20ms, "stall", stall}}});
    CHECK_MESSAGE(exit_status(report) == 0, report);
    CHECK(report.views->recorded == buffer.load()->added());
}

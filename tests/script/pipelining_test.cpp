#include "lab.hpp"

namespace stampede::test {
namespace {

struct Ran {
    Report report;
    std::string summary;
};

Ran run_script(const std::string& text, PgbenchOptions pgbench, const std::function<void(Options&)>& adjust) {
    pgbench.scripts = {{"s.sql", text}};
    Pgbench scenario(pgbench);
    Options options = Pgbench::defaults();
    options.dsn = Lab::dsn();
    adjust(options);
    Report report = run(scenario, options);
    return {report, scenario.summary(report)};
}

Ran run_deep(const std::string& text, int transactions, int max_tries = 1, Protocol protocol = Protocol::prepared) {
    return run_script(text, {.protocol = protocol, .variables = {{"n", "0"}}}, [&](Options& options) {
        options.depth = 8;
        options.transactions = transactions;
        options.max_tries = max_tries;
    });
}

const std::string sometimes_fails = trace_table + R"(
    CREATE SEQUENCE calls;
    CREATE FUNCTION flaky() RETURNS int LANGUAGE plpgsql AS $$
        BEGIN IF nextval('calls') % 5 = 0 THEN RAISE serialization_failure; END IF; RETURN 1; END $$;)";

} // namespace

TEST_CASE("a pipelined script waits only where it needs a result") {
    const Lab lab;
    for (const Protocol protocol : {Protocol::simple, Protocol::extended, Protocol::prepared}) {
        const auto depth_of = [&](const std::string& text) {
            return run_deep(text, 200, 1, protocol).report.depth_achieved;
        };
        CHECK(depth_of("SELECT 1;\nBEGIN;\nSELECT 2;\nEND;") > 3);
        CHECK(depth_of("SELECT 1 AS unused \\gset") > 3);
        CHECK(depth_of("SELECT :n::int + 1 AS n \\gset") == 1);
    }
}

TEST_CASE("a last \\gset that is not waited for still must have its row") {
    const Lab lab;
    const Report report = run_deep("\\set n :n + 1\nSELECT 1 AS unused WHERE :n <> 5 \\gset", 100).report;
    CHECK(contains(report.cut_short, "s.sql:2: \\gset expected one row, got 0"));
}

TEST_CASE("in a pipeline with retries, each transaction writes its own values exactly once") {
    const std::string count = "\\set n :n + 1\n";
    const std::string write = "INSERT INTO trace (note) VALUES (:n::text);\n";
    for (const std::string& text : {
             count + "BEGIN;" + write + "SELECT flaky(); END;",
             count + "SELECT flaky();" + write,
             count + "BEGIN; SELECT :n::int AS m \\gset\n\\set n :m\n" + write + "SELECT flaky(); END;",
             count + "BEGIN; SELECT flaky() AS one \\gset\n\\set n :n * :one\n" + write + "END;",
         }) {
        CAPTURE(text);
        Lab lab(sometimes_fails);
        const Report report = run_deep(text, 60, 20).report;
        CHECK(report.transactions.committed == 60);
        CHECK(report.transactions.retries >= 12);
        CHECK(lab.rows("SELECT concat_ws(' ', count(*), count(DISTINCT note), max(note::int)) FROM trace") ==
              "60 60 60\n");
    }
}

TEST_CASE("a failure in a pipeline is not charged to the transactions behind it") {
    Lab lab(sometimes_fails);
    const Ran ran = run_deep("BEGIN; INSERT INTO trace (note) VALUES ('x'); SELECT flaky(); END;", 100);
    CHECK(contains(ran.summary, "actually processed: 80/100\nnumber of failed transactions: 20 (20.000%)"));
    CHECK(contains(ran.summary, "pipelined: depth 8"));
    CHECK(lab.number("SELECT count(*) FROM trace") == 80);
    CHECK(exit_status(ran.report) == 0);
}

TEST_CASE("a script's own ROLLBACK is processed, and no commit") {
    const Lab lab;
    const Ran ran = run_deep("BEGIN; SELECT 1; ROLLBACK;", 10);
    CHECK(contains(ran.summary, "actually processed: 10/10\nnumber of failed transactions: 0 "));
    CHECK(ran.report.transactions.committed == 0);
    CHECK(exit_status(ran.report) == 0);
}

TEST_CASE("a transaction that aborts its client is no rollback by choice, and is not timed") {
    const Lab lab;
    const Report report = run_deep("\\set n :n + 1\nBEGIN;\n\\set x 1 / (3 - :n)\nROLLBACK;", 10).report;
    CHECK(contains(report.cut_short, "s.sql:3: division by zero"));
    CHECK(report.transactions.failed == 3);
    CHECK(report.transactions.rolled_back == 2);
    CHECK(report.latency_ms.samples == 2);
}

TEST_CASE("in a pipeline, an error names the line of its own statement") {
    const Lab lab("CREATE TABLE once (i int UNIQUE DEFERRABLE INITIALLY DEFERRED)");
    CHECK(contains(run_deep("INSERT INTO once VALUES (1), (1);\nSELECT 2;", 1).report.cut_short, "s.sql:1: duplicate"));
    const std::string rest = "\nSELECT 1 / 0;\nSELECT 3;\nSELECT 4;";
    CHECK(contains(run_deep("SELECT 1;" + rest, 1).report.cut_short, "s.sql:2: division"));
    CHECK(contains(run_deep("SELECT 1 \\; SELECT 2;" + rest, 1, 1, Protocol::simple).report.cut_short,
                   "s.sql:2: division"));
}

TEST_CASE("one client's shell command does not hold up another's") {
    const Lab lab;
    // Client 0 can end only after client 1 has run.
    const std::string script = "\\if :client_id = 0\n\\shell timeout=0; until test -e :flag || test $timeout = 2000; "
                               "do sleep 0.01; timeout=$((timeout + 1)); done; test -e :flag\n"
                               "\\else\nSELECT 1;\n\\shell touch :flag\n\\endif";
    const Ran ran = run_script(script, {.variables = {{"flag", lab.folder.path("flag")}}}, [](Options& options) {
        options.clients = 2;
        options.transactions = 1;
    });
    CHECK(ran.report.transactions.committed == 2);
}

TEST_CASE("the warm-up is left out of the summary, and a lost connection aborts no client") {
    using namespace std::chrono_literals;
    const Lab lab;
    const Ran warmed =
        run_script("SELECT 1;", {}, [](Options& options) { options.duration = options.warm_up = 200ms; });
    CHECK(warmed.report.warm_up.committed > 0);
    CHECK(contains(warmed.summary, "processed: " + std::to_string(warmed.report.transactions.committed) + "\n"));
    const Ran failing = run_script("DO $$ BEGIN RAISE deadlock_detected; END $$;", {.per_command = true},
                                   [](Options& options) { options.duration = options.warm_up = 200ms; });
    CHECK(contains(failing.summary, " " + std::to_string(failing.report.transactions.failed) + " DO $$"));

    const Ran cut = run_script("\\set n :n + 1\nSELECT pg_terminate_backend(pg_backend_pid()) WHERE :n = 2;",
                               {.variables = {{"n", "0"}}}, [](Options& options) { options.transactions = 4; });
    CHECK(contains(cut.summary, "processed: 3/4\nnumber of failed transactions: 1 "));
    CHECK(contains(cut.summary, "lost with a connection: 1, of which 1 may have committed"));
}

} // namespace stampede::test

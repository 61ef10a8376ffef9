#include "lab.hpp"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

namespace stampede::test {
namespace {

/// A line with its figures and their padding taken out.
std::string shape_of(std::string line) {
    std::ranges::replace_if(line, [](char c) { return c >= '0' && c <= '9'; }, ' ');
    line.erase(std::unique(line.begin(), line.end(), [](char a, char b) { return a == ' ' && b == ' '; }), line.end());
    return line;
}

/// The lines of the one log whose name starts with `prefix`.
std::vector<std::string> log_lines(const Lab& lab, const std::string& prefix) {
    for (const auto& entry : std::filesystem::directory_iterator(lab.folder.path())) {
        const std::string name = entry.path().filename();
        if (name.starts_with(prefix + ".")) return lines_of(lab.folder.read(name));
    }
    return {};
}

std::vector<std::string> fields_of(std::string line) {
    std::ranges::replace(line, ' ', '\n');
    auto fields = lines_of(line);
    std::erase(fields, "");
    return fields;
}

const std::string describe_tables = R"(
    SELECT line FROM (
        SELECT concat_ws(' ', relname, relkind, relpersistence, reloptions, pg_get_expr(relpartbound, pg_class.oid),
                         attnum, attname, format_type(atttypid, atttypmod), attnotnull)
        FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0
        WHERE relnamespace = 'public'::regnamespace
        UNION ALL
        SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace
    ) AS lines (line) ORDER BY line)";

const std::string describe_rows = R"(
    SELECT concat_ws(' ', count(*), sum(hashtext(a::text))) FROM pgbench_accounts AS a
    UNION ALL SELECT t::text FROM pgbench_tellers AS t
    UNION ALL SELECT b::text FROM pgbench_branches AS b
    UNION ALL SELECT concat_ws(' ', tid, bid, aid, delta) FROM pgbench_history ORDER BY 1)";

} // namespace

TEST_CASE("-i and the built-in scripts leave pgbench's tables and rows") {
    Lab lab;
    const Arguments load{"-t20", "-b", "tpcb@2", "-N", "-S", "--random-seed=4"};
    REQUIRE(lab.theirs({"-iq"}).status == 0);
    REQUIRE(lab.theirs(load).status == 0);
    const std::string expected = lab.rows(describe_tables) + lab.rows(describe_rows);
    REQUIRE(lab.ours({"-iq"}).status == 0);
    REQUIRE(lab.ours(load).status == 0);
    CHECK(lab.rows(describe_tables) + lab.rows(describe_rows) == expected);

    const auto history = [&] { return lab.number("SELECT count(*) FROM pgbench_history"); };
    const auto before = history();
    CHECK(lab.ours({"-f", "-", "--json", "-"}, "SELECT 1;").status == 0);
    CHECK(lab.ours({"-nS"}).status == 0);
    CHECK(lab.ours({"-i", "-T1"}).status == 1);
    CHECK(lab.ours({"-i", "-Idx"}).status == 1);
    CHECK((before > 0 && history() == before));

    for (const char* mode : {"simple", "prepared"}) {
        const Exit deep = lab.ours(
            {"-c4", "-j2", "-t25", "--depth=8", "-M", mode, "--check", "SELECT count(*) FROM pgbench_history"});
        CHECK(contains(deep.out, "verdict: pass"));
        CHECK(history() == 100);
    }
    CHECK(lab.number("SELECT (SELECT sum(abalance) FROM pgbench_accounts) - sum(tbalance) FROM pgbench_tellers") ==
          lab.number("SELECT (SELECT sum(abalance) FROM pgbench_accounts) - sum(bbalance) FROM pgbench_branches"));
}

TEST_CASE("-i takes pgbench's options for the tables") {
    Lab lab;
    for (const Arguments& options :
         {Arguments{"--unlogged-tables", "--tablespace=pg_default", "-F80", "-s20000", "--foreign-keys"},
          Arguments{"--partitions=3", "-s7"}, Arguments{"--partitions=2", "--partition-method=hash", "-F50"}}) {
        const Arguments arguments = Arguments{"-i", "-Idtp"} + options;
        REQUIRE(lab.theirs(arguments).status == 0);
        const std::string expected = lab.rows(describe_tables);
        REQUIRE(lab.ours(arguments).status == 0);
        CHECK(lab.rows(describe_tables) == expected);
    }
    CHECK(contains(lab.ours({"-S"}).err, "pgbench_branches is empty"));
}

TEST_CASE("-i stores pgbench's rows, from the client or on the server, also in partitions") {
    Lab lab;
    const std::string digest = "SELECT count(*), sum(hashtext(t::text)) FROM pgbench_accounts t UNION ALL "
                               "SELECT count(*), sum(hashtext(t::text)) FROM pgbench_tellers t UNION ALL "
                               "SELECT count(*), sum(hashtext(t::text)) FROM pgbench_branches t";
    REQUIRE(lab.theirs({"-i", "-Idtg", "-s2"}).status == 0);
    const std::string expected = lab.rows(digest);
    // The last fills tables that are partitioned, without being told so.
    for (const Arguments& options : {Arguments{"-Idtg"}, {"-IdtG"}, {"-Idtg", "--partitions=2"}, {"-Ig"}}) {
        REQUIRE(lab.ours(Arguments{"-i", "-s2"} + options).status == 0);
        CHECK(lab.rows(digest) == expected);
    }
}

TEST_CASE("the summary starts with pgbench's lines") {
    const Lab lab;
    const auto script = lab.script("\\set x 1\n\\if :x\nSELECT 1,\n 2;\n\\else\nSELECT 3;\n\\endif\n");
    std::vector<Arguments> variants{{},
                                    {"-c3", "-j2", "-s5", "-r", "-Mprepared"},
                                    {"-C", "-t2"},
                                    {"-R2000", "-L9000", "--max-tries=2", "--failures-detailed", "-r"}};
    // pgbench 18 changed the lines for each script.
    if (lab.major_version() >= 18) variants.push_back(script + Arguments{"-r", "-t40", "--max-tries=2"});
    for (const Arguments& flags : variants) {
        auto ours = lines_of(lab.ours(script + flags).out);
        const auto theirs = lines_of(lab.theirs(script + flags).out);
        // pgbench has this line only under some flags.
        const auto is_deviation = [](const std::string& line) { return line.starts_with("latency stddev"); };
        if (std::ranges::none_of(theirs, is_deviation)) std::erase_if(ours, is_deviation);
        REQUIRE(theirs.size() > 10);
        REQUIRE(ours.size() > theirs.size());
        for (std::size_t i = 1; i < theirs.size(); ++i) {
            CHECK(shape_of(ours[i]) == shape_of(theirs[i]));
            if (i < 10) CHECK(ours[i] == theirs[i]);
        }
        CHECK(ours[theirs.size()].starts_with("percentiles: p50 = "));
    }
}

TEST_CASE("failures, retries and the log are counted as in pgbench") {
    Lab lab("CREATE SEQUENCE calls");
    const auto arguments = lab.script(R"(SELECT 1;
        DO $$ BEGIN CASE nextval('calls') % 7 WHEN 1, 2 THEN RAISE serialization_failure;
                    WHEN 3, 5, 6 THEN RAISE deadlock_detected; ELSE END CASE; END $$;
        SELECT 2;)") + Arguments{"-t12", "--max-tries=2", "--failures-detailed", "-rl", "--log-prefix"};
    const Exit theirs = lab.theirs(arguments + Arguments{lab.folder.path("theirs")});
    lab.session.execute("ALTER SEQUENCE calls RESTART");
    const Exit ours = lab.ours(arguments + Arguments{lab.folder.path("ours")});
    CHECK(ours.status == 0);
    CHECK(lines_of(ours.out, "number of") == lines_of(theirs.out, "number of"));
    CHECK(lines_of(ours.out, "total number") == lines_of(theirs.out, "total number"));
    for (std::size_t i = 0; i < 3; ++i) {
        const auto after_time = [i](const Exit& exit) { return fields_of(lines_of(exit.out, "   ").at(i).substr(14)); };
        CHECK(after_time(ours) == after_time(theirs));
    }

    const auto our_log = log_lines(lab, "ours");
    const auto their_log = log_lines(lab, "theirs");
    REQUIRE(our_log.size() == 12);
    for (std::size_t i = 0; i < our_log.size(); ++i) {
        CHECK(shape_of(our_log[i]) == shape_of(their_log.at(i)));
        for (const std::size_t field : {0, 1, 3, 6}) {
            CHECK(fields_of(our_log[i]).at(field) == fields_of(their_log[i]).at(field));
        }
    }
}

TEST_CASE("a timed run prints progress, logs intervals, and skips what is late") {
    const Lab lab;
    const Exit exit =
        lab.ours(lab.script("\\sleep 20 ms") + Arguments{"-T2", "-P1", "-R200", "-L5", "-l", "--aggregate-interval=1",
                                                         "--log-prefix", lab.folder.path("log"), "--json", "-"});
    const Report report = parse_results(exit.out, "the output").runs.at(0);
    CHECK(report.transactions.skipped > 100);
    CHECK(report.transactions.late == report.transactions.committed);
    CHECK(contains(exit.err, "transactions skipped: " + std::to_string(report.transactions.skipped) + " ("));
    CHECK(shape_of(lines_of(exit.err, "progress: 1.0 s").at(0)) ==
          "progress: . s, . tps, lat . ms stddev . , failed, lag . ms, skipped");
    const auto intervals = log_lines(lab, "log");
    REQUIRE(intervals.size() >= 2);
    CHECK(fields_of(intervals[0]).size() == 15);
}

TEST_CASE("without -P, nothing reaches a standard error that is no terminal") {
    const Lab lab;
    const Exit exit = lab.ours(lab.script("\\sleep 1200 ms") + Arguments{"-t1"});
    CHECK(exit.status == 0);
    CHECK(exit.err == "");
}

TEST_CASE("a password is asked for unseen, also beside a piped script, and Ctrl-C ends the question") {
    const process::Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK));
    REQUIRE((grantpt(terminal.get()) == 0 && unlockpt(terminal.get()) == 0));
    const std::string device = ptsname(terminal.get()); // NOLINT(concurrency-mt-unsafe): no other thread asks
    const process::Descriptor screen(open(device.c_str(), O_RDWR | O_NOCTTY));
    auto command = process::client_command("pgbench", Lab::dsn(), {"-n", "-f", "-"});
    command.argv.insert(command.argv.begin(), {"/bin/sh", "-c", R"(exec "$@" 2<>"$0" <<END
SELECT 1;
END)",
                                               device, cli_command({}).argv.front()});
    const std::string password = *std::exchange(command.environment.at("PGPASSWORD"), std::nullopt);
    std::string shown;
    const auto shows = [&](const std::string& text) {
        shown.clear();
        return eventually([&] {
            for (char letter = 0; read(terminal.get(), &letter, 1) == 1;) shown += letter;
            return shown.find(text) != std::string::npos;
        });
    };

    process::Child answered(command);
    REQUIRE(shows("Password: "));
    REQUIRE(dprintf(terminal.get(), "%s\n", password.c_str()) > 0);
    CHECK(contains(answered.wait().out, "actually processed: 10/10"));
    REQUIRE(shows("\n"));
    CHECK_FALSE(contains(shown, password));

    process::Child interrupted(command);
    REQUIRE(shows("Password: "));
    interrupted.signal(SIGINT);
    CHECK(interrupted.wait({}, std::chrono::seconds{60}).status == 130);
    termios after{};
    CHECK((tcgetattr(screen.get(), &after) == 0 && (after.c_lflag & ECHO) != 0));
}

TEST_CASE("Stampede's own options work on a script") {
    const Lab lab;
    const auto script = lab.script("\\shell echo noise\nSELECT 1;") + Arguments{"-t2"};
    CHECK(contains(lab.ours(script).out, "noise"));
    const Exit swept = lab.ours(script + Arguments{"-c1,2", "--depth=1,4", "--json", "-"});
    const Results results = parse_results(swept.out, "the output");
    REQUIRE(results.runs.size() == 4);
    CHECK(results.runs.back().transactions.committed == 4);
    CHECK(results.runs.front().parameters.at("pipelined") == "yes");
    CHECK(lab.ours(script + Arguments{"--require", "p99<1us"}).status == 4);
    CHECK(lab.ours(script + Arguments{"--check", "SELECT 0"}).status == 3);
}

TEST_CASE("an abort ends one client, or with --exit-on-abort all") {
    const Lab lab;
    const auto script = lab.script("SELECT 1 / :client_id;\n\\sleep 1 ms") + Arguments{"-c2"};
    CHECK(contains(lab.ours(script).out, "actually processed: 10/20"));
    CHECK(lab.ours(script + Arguments{"-T1000", "--exit-on-abort"}).status == 2);
}

TEST_CASE("a bad command line is refused before anything runs") {
    const Lab lab;
    const std::vector<std::pair<Arguments, std::string>> cases{
        {{"--debug"}, "there is no option --debug"},
        {{"-c", "0"}, "--client"},
        {{"-t5", "-T5"}, "-t and -T"},
        {{"-M", "fast"}, "simple|extended|prepared"},
        {{"-b", "s"}, "more than one built-in"},
        {{"-b", "select@0"}, "weight of zero"},
        {{"-b", "select@x"}, "the weight after @"},
        {{"-f", lab.folder.path("none.sql")}, "cannot read"},
        {{"-Dx"}, "NAME=VALUE"},
        {{"-D1x=2"}, "invalid variable name"},
        {{"--random-seed=soon"}, "time or rand"},
        {{"--max-tries=0"}, "add -T or -L"},
        {{"--foreign-keys"}, "needs -i"},
        {{"--sampling-rate=0.5"}, "needs --log"},
        {{"another"}, "too many arguments"},
        {{"-S"}, "stampede pgbench -i"},
        {lab.script("SELECT 1;") + Arguments{"-l", "--log-prefix", lab.folder.path("no/log")}, "cannot write the log"},
    };
    for (const auto& [arguments, message] : cases) {
        const Exit exit = lab.ours(arguments);
        CHECK(exit.status == 1);
        CHECK(exit.out.empty());
        CHECK(contains(exit.err, message));
    }
}

TEST_CASE("connection flags make the connection string that pgbench would use") {
    CHECK(pgbench_dsn({.host = "h", .port = "1", .user = "o'x", .database = "a b"}) ==
          R"(dbname='a b' host='h' port='1' user='o\'x')");
    CHECK(pgbench_dsn({.host = "h", .user = "u", .database = "postgresql://other/d"}) ==
          "dbname='d' host='other' user='u'");
}

} // namespace stampede::test

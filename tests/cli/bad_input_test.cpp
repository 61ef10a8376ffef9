#include "support/support.hpp"

#include <stampede/session.hpp>

using namespace stampede;
using test::contains;

namespace {

// One message, with its next step, and no schema.
void check_refusal(const test::Exit& exit, const std::string& cause, const std::string& next_step) {
    CHECK(exit.status == 1);
    CHECK(exit.err.starts_with("stampede: "));
    const auto step = exit.err.rfind("\n  ");
    REQUIRE_MESSAGE(step != std::string::npos, exit.err);
    CHECK(contains(exit.err.substr(0, step), cause));
    CHECK(contains(exit.err.substr(step), next_step));
    CHECK_FALSE(contains(exit.out + exit.err, "hunter2"));
    CHECK(test::psql_value(test::server().dsn(), "SELECT count(*) FROM pg_namespace WHERE nspname ~ 'stampede'") ==
          "0");
}

test::Exit run_sharded(const std::string& dsn_changes, const test::Arguments& more = {}) {
    test::Arguments arguments{"run", "sharded", "--transactions",
                              "2",   "--dsn",   test::server().dsn() + " " + dsn_changes};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return test::cli(arguments);
}

test::Exit run_under_limit(const std::string& limit, const std::string& database_url) {
    auto command = test::cli_command({"run", "sharded", "--clients", "100", "--transactions", "1"});
    command.argv.insert(command.argv.begin(), {"/bin/sh", "-c", "ulimit " + limit + " && exec \"$@\"", "sh"});
    command.environment["DATABASE_URL"] = database_url;
    return test::run_program(command);
}

} // namespace

TEST_CASE("a bad option value is refused before any server is started") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"--clients", "-1"},     {"--clients", "0"},     {"--clients", "4294967297"},
        {"--depth", "many"},     {"--depth", "1.5"},     {"--duration", "10x"},
        {"--duration", "0"},     {"--hold", "-1ms"},     {"--rate", "nan"},
        {"--rate", "0"},         {"--zipf", "-1"},       {"--keys", "1e12"},
        {"--seed", "-1"},        {"--shard-by", "luck"}, {"--stage", "10s"},
        {"--stage", "1s:1..x"},  {"--batch", "0"},       {"--shards", "40000"},
        {"--transactions", "0"}, {"--dsn", ""}};
    for (const auto& [option, value] : cases) {
        CAPTURE(value);
        const auto exit = test::cli({"run", "sharded", option, value});
        check_refusal(exit, option, "give");
        CHECK(exit.out.empty());
    }
}

TEST_CASE("bad usage names what would work, and repeats no password") {
    const std::string url = "postgresql://me:hunter2@localhost/shop";
    check_refusal(test::cli({"stomp"}), "stomp", "run");
    check_refusal(test::cli({"run"}), "strategy", "--help");
    check_refusal(test::cli({"run", "sharded", "shraded"}), "shraded", "hot-row");
    check_refusal(test::cli({"run", "sharded", "--client", "3"}), "--client", "--help");
    check_refusal(test::cli({"run", "sharded", "--clients"}), "--clients", "--help");
    check_refusal(test::cli({url}), "command", "run");
    check_refusal(test::cli({"run", url}), "strategy", "hot-row");
    check_refusal(test::cli({"clean", url}), "not an option", "--help");
    check_refusal(test::cli({"run", "sharded", "--dns=" + url}), "--dns", "--help");
    check_refusal(test::cli({"run", "sharded", "--dsn", "password=hunter2 oops"}), "malformed", "postgresql://");
    check_refusal(test::cli({"run", "sharded", "--dsn", "postgresql://me:a@hunter2@localhost/b"}), "malformed",
                  "encoded");
}

TEST_CASE("a server that is down or refuses us gets one clear message") {
    const test::TempFolder no_server;
    check_refusal(run_sharded("host=" + no_server.path()), "No such file", "server is running");
    check_refusal(run_sharded("password=hunter2"), "password authentication failed", "password");
    check_refusal(run_sharded("dbname=nothing"), "\"nothing\" does not exist", "database");
    check_refusal(run_sharded("", {"--clients", "2000"}), "2000", "max_connections");
    check_refusal(run_sharded("", {"--clients", "2", "--readers", "2000"}), "2000 more for readers", "max_connections");
}

TEST_CASE("a role needs CREATE on the database and room for its clients, and nothing else") {
    Session admin(test::server().dsn());
    admin.execute("CREATE ROLE plain LOGIN PASSWORD 'hunter2' CONNECTION LIMIT 8");
    const std::string plain = "user=plain password=hunter2";
    check_refusal(run_sharded(plain, {"--clients", "2"}), "permission denied", "GRANT CREATE");
    admin.execute("GRANT CREATE ON DATABASE postgres TO plain");
    check_refusal(run_sharded(plain, {"--clients", "20"}), "connections", "--clients");
    check_refusal(run_sharded(plain, {"--clients", "4", "--readers", "4"}), "asks for 4, with 4 more for readers",
                  "connection limit of the role (now 8)");
    check_refusal(run_sharded(plain, {"--clients", "7", "--old-snapshot"}), "1 more for the old snapshot", "--clients");
    const auto exit = run_sharded(plain, {"--clients", "2", "hot-row", "ledger"});
    CHECK_MESSAGE(exit.status == 0, exit.err);
}

TEST_CASE("a low limit on descriptors is raised where it can be, and else explained") {
    CHECK(run_under_limit("-Sn 64", test::server().dsn()).status == 0);
    check_refusal(run_under_limit("-n 64", test::server().dsn()), "64", "ulimit");
    // Too few for a throwaway server. Which step meets the limit depends on the descriptors that the test inherits.
    for (const char* limit : {"-n 12", "-n 13", "-n 14"}) {
        const auto exit = run_under_limit(limit, "");
        const bool before_the_server = exit.err.starts_with("stampede: cannot ") && !contains(exit.err, "throwaway");
        check_refusal(exit, before_the_server ? "too many open files" : "throwaway",
                      before_the_server ? "ulimit -n" : "--dsn");
    }
    check_refusal(run_under_limit("-n 24", ""), "throwaway", "--dsn");
}

#include "events/fixtures.hpp"
#include "process/environment.hpp"

#include <sys/stat.h>

#include <algorithm>

namespace stampede::test {
namespace {

/// Kills the connections, migrates, and requires `fact` of every one of the load's backends before and after.
void require_pass_over(const std::string& dsn, const std::string& fact) {
    Options options = during(dsn, [&](Run& run) {
        Session session = run.connect(0);
        const std::string all = "SELECT count(*) = 4 FROM pg_stat_activity LEFT JOIN pg_stat_ssl USING (pid) "
                                "WHERE application_name ~ ' load$' AND " +
                                fact;
        await_true(session, all);
        run.kill_connections();
        sql_event(0s, SqlFile("ANALYZE counter_shards", "analyze")).action(run);
        await_true(session, all);
    });
    options.depth = 8;
    // Requests of many TLS records each.
    const Report report = run(IdempotentLedger({.keys = 100, .batch = 500}), options);
    INFO(shown(report));
    CHECK(exit_status(report) == 0);
    CHECK(report.transactions.resent > 0);
    CHECK(report.views.value().recorded == report.views.value().acknowledged);
}

} // namespace

TEST_CASE("a run survives over a Unix socket") { require_pass_over(server().socket_dsn(), "client_port = -1"); }

TEST_CASE("a run survives over TLS with SCRAM") {
    const auto has_openssl = [](const std::string& folder) { return process::is_program(folder + "/openssl"); };
    SKIP_UNLESS(std::ranges::any_of(process::search_path(), has_openssl), "openssl is not installed");
    const std::string data = server().folder() + "/data";
    struct stat owner{};
    REQUIRE(stat(data.c_str(), &owner) == 0);
    process::Command certify = process::shell(
        "umask 077; openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=127.0.0.1 "
        "-keyout server.key -out server.crt");
    certify.directory = data;
    if (getuid() == 0) certify.user = {owner.st_uid, owner.st_gid};
    REQUIRE(run_program(certify).status == 0);
    REQUIRE(psql(server().dsn(), {"-c", "ALTER SYSTEM SET ssl = on", "-c", "SELECT pg_reload_conf()"}).status == 0);

    // Only SCRAM can bind a channel.
    const std::string dsn =
        server().dsn() + " sslmode=verify-full channel_binding=require sslrootcert='" + data + "/server.crt'";
    REQUIRE(eventually([&] { return error_of([&] { const Session trial(dsn); }).empty(); }));
    require_pass_over(dsn, "ssl");

    // Replies of many records, of which OpenSSL holds some that the socket no longer announces.
    const Statement<> wide{"SELECT repeat('x', 40000)"};
    const Report reads = run([&](Tx& tx) { tx.send(wide); },
                             {.dsn = dsn, .clients = 2, .depth = 8, .transactions = 100, .statement_timeout = 20s});
    CHECK(reads.transactions.committed == 200);
}

} // namespace stampede::test

// Crashes a server under load ROUNDS times. For each it prints the milliseconds from the server's own "ready to accept
// connections" until the first write, and until every client has written.
#include <stampede/stampede.hpp>

#include <fstream>
#include <iostream>
#include <thread>

using namespace std::chrono_literals;

namespace {

double ready_time(const stampede::LocalServer& server) {
    std::ifstream log(server.folder() + "/log");
    for (std::string line; std::getline(log, line);) {
        if (line.find("ready to accept connections") != std::string::npos) return std::stod(line);
    }
    throw stampede::Error("the server's log does not say when it was ready");
}

} // namespace

int main(int argc, char** argv) try {
    const int rounds = argc > 1 ? std::stoi(argv[1]) : 3;
    stampede::LocalServer server({.settings = {{"log_line_prefix", "%n "}, {"lc_messages", "C"}}});
    stampede::Session(server.dsn()).execute("CREATE TABLE writes (client integer, at float8)");
    const auto crash_and_time = [&](stampede::Run& run) {
        for (int round = 0; round < rounds; ++round) {
            server.crash();
            std::this_thread::sleep_for(2s);
            const auto delays = run.connect(0).query(
                "SELECT min(delay), max(delay) FROM (SELECT 1000 * (min(at) - $1) AS delay FROM writes "
                "WHERE at > $1 - 0.005 GROUP BY client) AS clients HAVING count(*) = $2",
                ready_time(server), run.options().clients);
            std::cout << delays.get<double>(0) << ' ' << delays.get<double>(1) << '\n';
        }
    };
    const stampede::Statement<int> write{"INSERT INTO writes VALUES ($1, extract(epoch FROM clock_timestamp()))"};
    const auto report =
        stampede::run([&](stampede::Tx& tx) { tx.send(write, tx.client()); }, {.dsn = server.dsn(),
                                                                               .duration = 1s,
                                                                               .at = {{1s, "crashes", crash_and_time}},
                                                                               .check = "SELECT count(*) FROM writes"});
    std::cerr << report;
    return stampede::exit_status(report);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

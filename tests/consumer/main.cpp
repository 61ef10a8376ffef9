#include <stampede/stampede.hpp>

#include <iostream>

int main() {
    const stampede::LocalServer server;
    stampede::Sharded counter{{.shards = 4}};
    const auto report = stampede::run(counter, {.dsn = server.dsn(), .clients = 4, .transactions = 25});
    std::cout << report;
    return report.verdict == stampede::Verdict::pass && report.transactions.committed == 100 ? 0 : 1;
}

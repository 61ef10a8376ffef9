// Sixteen rows a counter, with 16 transactions in flight on each connection and two clients reading the sum.
#include <stampede/stampede.hpp>

#include <iostream>

using namespace std::chrono_literals;

int main() try {
    const stampede::Database database; // DATABASE_URL, or a throwaway server
    std::cout << database.description() << '\n';

    stampede::Sharded counter{{.shards = 16, .readers = 2, .read_rate = 200}};
    const auto report = stampede::run(counter, {.dsn = database.dsn(), .clients = 32, .depth = 16, .duration = 2s});
    std::cout << report;
    return stampede::exit_status(report);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

// One row a counter: 32 clients queue for the same lock.
#include <stampede/stampede.hpp>

#include <iostream>

using namespace std::chrono_literals;

int main() try {
    const stampede::Database database; // DATABASE_URL, or a throwaway server
    std::cout << database.description() << '\n';

    stampede::HotRow counter;
    const auto report = stampede::run(counter, {.dsn = database.dsn(), .clients = 32, .duration = 2s});
    std::cout << report;
    return stampede::exit_status(report);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

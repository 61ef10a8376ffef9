// Your own code adds views one at a time. They are merged in memory, and stored exactly once in a few transactions.
#include <stampede/stampede.hpp>

#include <iostream>

using namespace std::chrono_literals;

int main() try {
    const stampede::Database database; // DATABASE_URL, or a throwaway server
    std::cout << database.description() << '\n';

    const auto viewers = [](stampede::ViewBuffer& views) {
        const stampede::Zipf video{1000, 0.99};
        stampede::Random random{1};
        for (int view = 0; view < 5'000'000; ++view) {
            if (!views.add(video(random))) return; // The run has ended.
        }
    };
    stampede::Buffered counter{{.keys = 1000, .flush_size = 50'000, .flush_age = 20ms}, viewers};
    const auto report = stampede::run(counter, {.dsn = database.dsn(), .clients = 2});
    std::cout << report;
    return stampede::exit_status(report);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

// Nine reads to each write, arriving at random at a rate that ramps up and then holds, with figures for each part.
#include <stampede/stampede.hpp>

#include <iostream>

int main() try {
    using namespace std::chrono_literals;
    using stampede::Tx;

    const stampede::Statement<std::int64_t> latest{
        "SELECT body FROM comments WHERE post = $1 ORDER BY id DESC LIMIT 10"};
    const stampede::Statement<stampede::Uuid, std::int64_t, std::string> add{
        "INSERT INTO comments VALUES ($1, $2, $3)"};
    const stampede::Zipf post{1000, 0.99};
    const stampede::Text body{20, 200};

    const auto set_up = [](stampede::Session& session) {
        session.execute("CREATE TABLE comments (id uuid, post bigint, body text, PRIMARY KEY (post, id))");
    };
    const auto read = [&](Tx& tx) { tx.send(latest, post(tx.random())); };
    const auto write = [&](Tx& tx) {
        const stampede::Uuid id = stampede::uuid_v7(tx.random(), tx.time());
        const std::int64_t on = post(tx.random());
        tx.send(add, id, on, body(tx.random()));
    };

    const stampede::LocalServer server;
    stampede::Workload comments{
        {.name = "comments", .set_up = set_up, .mix = {{"read", 9, read}, {"write", 1, write}}}};
    const auto report = stampede::run(
        comments, {.dsn = server.dsn(),
                   .arrivals = stampede::Arrivals::poisson,
                   .stages = {{.duration = 1s, .rate = 0, .ramp_to = 2000}, {.duration = 1s, .rate = 2000}},
                   .require = {"p99<2s"}});
    std::cout << report;
    return stampede::exit_status(report);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

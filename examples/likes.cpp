// A first scenario: like posts, a few of them very popular, and prove that every like was stored.
#include <stampede/stampede.hpp>

#include <iostream>

int main() {
    using namespace std::chrono_literals;
    stampede::LocalServer server; // a real PostgreSQL, gone with the object
    stampede::Session(server.dsn()).execute(R"(
        CREATE TABLE posts (id bigint PRIMARY KEY, likes bigint NOT NULL DEFAULT 0);
        INSERT INTO posts SELECT generate_series(1, 10000))");

    stampede::Statement<std::int64_t> like{"UPDATE posts SET likes = likes + 1 WHERE id = $1"};
    stampede::Zipf post{10'000, 0.99};
    auto report =
        stampede::run([&](stampede::Tx& tx) { tx.send(like, post(tx.random())); },
                      {.dsn = server.dsn(), .depth = 16, .duration = 1s, .check = "SELECT sum(likes) FROM posts"});
    std::cout << report;
    return stampede::exit_status(report);
}

// pgbench's select-only as a C++ scenario, on the server that libpq's environment variables name.
// Usage: scenario lambda|coroutine CLIENTS THREADS DEPTH SECONDS ACCOUNTS. It prints the result as JSON.
#include <stampede/stampede.hpp>

#include <iostream>

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    const stampede::Options options{.dsn = stampede::pgbench_dsn({}),
                                    .clients = std::stoi(words.at(1)),
                                    .threads = std::stoi(words.at(2)),
                                    .depth = std::stoi(words.at(3)),
                                    .duration = std::chrono::seconds{std::stoi(words.at(4))},
                                    .sample_server = false};
    const std::uint64_t accounts = std::stoull(words.at(5));
    const auto account = [accounts](stampede::Tx& tx) { return static_cast<int>(1 + tx.random().below(accounts)); };
    const stampede::Statement<int> balance{"SELECT abalance FROM pgbench_accounts WHERE aid = $1"};

    const auto lambda = [&](stampede::Tx& tx) { tx.send(balance, account(tx)); };
    const auto coroutine = [&](stampede::Tx& tx) -> stampede::Task {
        const int aid = account(tx);
        const stampede::Rows rows = co_await tx.fetch_and_commit(balance, aid);
        tx.client_state<std::int64_t>() += rows.get<int>(0);
    };
    const auto body = words.at(0) == "lambda" ? stampede::Body{lambda} : stampede::Body{coroutine};
    const stampede::Report report = stampede::run(body, options);
    std::cout << stampede::to_json({{report}});
    return stampede::exit_status(report);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

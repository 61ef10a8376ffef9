// Loads through the library, on the server that libpq's environment variables name. It prints the result as JSON.
// Usage: scenario KIND CLIENTS THREADS DEPTH LENGTH KEYS, where LENGTH is seconds, or with `t` transactions a client.
// KIND is a strategy's name, or `lambda` or `coroutine` for pgbench's select-only on KEYS accounts.
#include <stampede/stampede.hpp>

#include <iostream>

namespace {

stampede::Report load(const std::string& kind, std::int64_t keys, const stampede::Options& options) {
    const auto account = [keys](stampede::Tx& tx) { return static_cast<int>(1 + tx.random().below(keys)); };
    const stampede::Statement<int> balance{"SELECT abalance FROM pgbench_accounts WHERE aid = $1"};

    const auto lambda = [&](stampede::Tx& tx) { tx.send(balance, account(tx)); };
    const auto coroutine = [&](stampede::Tx& tx) -> stampede::Task {
        const int aid = account(tx);
        const stampede::Rows rows = co_await tx.fetch_and_commit(balance, aid);
        tx.client_state<std::int64_t>() += rows.get<int>(0);
    };
    if (kind == "lambda") return stampede::run(lambda, options);
    if (kind == "coroutine") return stampede::run(coroutine, options);
    return stampede::run(*stampede::make_strategy(kind, {.keys = keys}), options);
}

} // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    stampede::Options options{.dsn = stampede::pgbench_dsn({}),
                              .clients = std::stoi(words.at(1)),
                              .threads = std::stoi(words.at(2)),
                              .depth = std::stoi(words.at(3)),
                              .sample_server = false};
    if (words.at(4).ends_with('t')) {
        options.transactions = std::stoi(words.at(4));
    } else {
        options.duration = std::chrono::seconds{std::stoi(words.at(4))};
    }
    const stampede::Report report = load(words.at(0), std::stoll(words.at(5)), options);
    std::cout << stampede::to_json({{report}});
    return stampede::exit_status(report);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

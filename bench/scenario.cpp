// Loads through the library, on the server that libpq's environment variables name. It prints the result as JSON.
// Usage: scenario KIND CLIENTS THREADS DEPTH LENGTH KEYS, where LENGTH is seconds, or with `t` transactions a client.
// KIND is a strategy's name, or `lambda` or `coroutine` for pgbench's select-only on KEYS accounts.
#include <stampede/stampede.hpp>

#include <iostream>

namespace {

/// A strategy, whose report also says how long its set-up and its check took.
class Timed : public stampede::Scenario {
public:
    explicit Timed(stampede::Scenario& inner) : inner_(&inner) {}

    void set_up(stampede::Run& run) override {
        start_ = stampede::Clock::now();
        inner_->set_up(run);
        note(run, "set-up");
    }
    std::vector<stampede::Group> side_groups() override { return inner_->side_groups(); }
    std::unique_ptr<stampede::Worker> worker(stampede::WorkerContext& context) override {
        return inner_->worker(context);
    }
    void finish(stampede::Run& run) override {
        start_ = stampede::Clock::now();
        inner_->finish(run);
    }
    stampede::Check check(stampede::Run& run) override {
        stampede::Check found = inner_->check(run);
        note(run, "check");
        return found;
    }
    void tear_down(stampede::Run& run) override { inner_->tear_down(run); }

private:
    void note(stampede::Run& run, const std::string& step) const {
        run.report().metrics.push_back({step, stampede::to_seconds(stampede::Clock::now() - start_), "s"});
    }

    stampede::Scenario* inner_;
    stampede::Instant start_;
};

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
    const auto strategy = stampede::make_strategy(kind, {.keys = keys});
    return stampede::run(Timed{*strategy}, options);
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

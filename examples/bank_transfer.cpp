// Transfers between accounts at SERIALIZABLE. Each reads two balances and writes both back, so at a weaker isolation
// level money would appear and vanish. Conflicts are retried, and the total is checked at the end.
#include <stampede/stampede.hpp>

#include <iostream>

namespace {

constexpr std::int64_t accounts = 100;
constexpr std::int64_t opening_balance = 1000;

struct Transfer {
    stampede::Statement<std::int64_t> balance_of{"SELECT balance FROM accounts WHERE id = $1"};
    stampede::Statement<std::int64_t, std::int64_t> set_balance{"UPDATE accounts SET balance = $2 WHERE id = $1"};
    stampede::Uniform account{0, accounts - 1};
    stampede::Uniform distance{1, accounts - 1};
    stampede::Uniform amount{1, 500};

    stampede::Task operator()(stampede::Tx& tx) const {
        tx.isolation(stampede::Isolation::serializable);
        const std::int64_t from = account(tx.random());
        const std::int64_t to = (from + distance(tx.random())) % accounts;
        const std::int64_t moved = amount(tx.random());

        const auto payer = co_await tx.fetch(balance_of, from);
        if (payer.get<std::int64_t>(0) < moved) co_return;
        const auto payee = co_await tx.fetch(balance_of, to);

        // In order of id, so that two transfers never deadlock.
        if (from < to) tx.send(set_balance, from, payer.get<std::int64_t>(0) - moved);
        tx.send(set_balance, to, payee.get<std::int64_t>(0) + moved);
        if (from > to) tx.send(set_balance, from, payer.get<std::int64_t>(0) - moved);
    }
};

void open_accounts(stampede::Session& session) {
    session.execute("CREATE TABLE accounts (id bigint PRIMARY KEY, balance bigint NOT NULL CHECK (balance >= 0))");
    session.query("INSERT INTO accounts SELECT generate_series(0, $1 - 1), $2", accounts, opening_balance);
}

bool total_is_unchanged(stampede::Session& session) {
    return session.value<std::int64_t>("SELECT sum(balance) FROM accounts") == accounts * opening_balance;
}

} // namespace

int main() try {
    const stampede::LocalServer server;
    stampede::Workload bank{
        {.name = "bank transfer", .set_up = open_accounts, .transaction = Transfer{}, .invariant = total_is_unchanged}};
    const auto report = stampede::run(bank, {.dsn = server.dsn(), .clients = 16, .transactions = 200});
    std::cout << report;
    return stampede::exit_status(report);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

#pragma once

#include "support/support.hpp"

#include <stampede/stampede.hpp>

using namespace stampede;
using namespace std::chrono_literals;
using test::contains;
using test::error_of;

/// An empty table `t` in a database that these tests share.
struct Table {
    static const std::string& dsn() {
        static const std::string shared = test::new_database();
        return shared;
    }

    Table() { session.execute("DROP TABLE IF EXISTS t; CREATE TABLE t (n bigint PRIMARY KEY)"); }

    std::int64_t rows(const std::string& where = "true") {
        return session.value<std::int64_t>("SELECT count(*) FROM t WHERE " + where);
    }

    Session session{dsn()};
    Statement<std::int64_t> insert{"INSERT INTO t VALUES ($1)"};
    /// Fails with 22012 for multiples of 5.
    Statement<std::int64_t> divide{"SELECT 1 / ($1 % 5)"};
    Statement<> begin{"BEGIN"};
    Statement<> commit{"COMMIT"};
};

using Errors = std::map<std::string, std::int64_t>;

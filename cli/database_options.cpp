#include "database_options.hpp"

#include "process_setup.hpp"

#include <ostream>

namespace stampede::cli {

DatabaseChoice::DatabaseChoice(Parser& parser) {
    parser.section("Database");
    parser.option("dsn", "DSN",
                  "a libpq connection string; repeat it for a ring. Else DATABASE_URL, else a throwaway server",
                  [this](const std::string& value, const auto&) {
                      // Most likely an unset shell variable, and libpq would take it for some default database.
                      if (value.empty()) throw Error("--dsn is empty", "give a connection string, or leave it out");
                      options.dsn.emplace_back(value);
                  });
    parser.flag("yes,y", yes, "do not ask, as before using a DATABASE_URL that is not local");
}

Database DatabaseChoice::open(const Stop& stop, std::ostream& out) const {
    auto chosen = options;
    chosen.server.stop = stop;
    chosen.confirm = [&](const std::string& place) {
        return yes || confirmed("DATABASE_URL names " + place + ", which is not local. Use it?", stop);
    };
    Database database(chosen);
    out << "Database: " << database.description() << '\n' << std::flush;
    return database;
}

} // namespace stampede::cli

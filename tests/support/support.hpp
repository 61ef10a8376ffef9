#pragma once

#include "process/child.hpp"
#include "support/skip.hpp"

#include <stampede/error.hpp>
#include <stampede/local_server.hpp>
#include <stampede/results.hpp>

#include <functional>
#include <ostream>

namespace stampede::test {

/// The test program's one server, started at first use.
LocalServer& server();
/// The connection string of a new, empty database on it.
std::string new_database();
/// Whether that server can `CREATE EXTENSION name`.
bool has_extension(const std::string& name);

using Arguments = std::vector<std::string>;
using process::Exit;

/// The command for `stampede ARGUMENTS`, with no `DATABASE_URL`. Change it, then give it to `run_program` or a
/// `process::Child`.
process::Command cli_command(const Arguments& arguments);
/// The same for a built example.
process::Command example_command(const std::string& name, const Arguments& arguments = {});
/// Runs a command to its end. Throws if that takes more than two minutes.
Exit run_program(const process::Command& command);

/// Runs `stampede ARGUMENTS`.
Exit cli(const Arguments& arguments);
Exit example(const std::string& name, const Arguments& arguments = {});
/// Runs psql quietly, with bare values as output, stopping at the first error.
Exit psql(const std::string& dsn, const Arguments& arguments, const std::string& input = {});
/// What `sql` gives in psql, without the last newline. Throws if it fails.
std::string psql_value(const std::string& dsn, const std::string& sql);

/// A path in the checkout, such as "sql/01-overflow.sql".
std::string source_path(const std::string& relative);

/// A new folder that goes, with its contents, when the object does.
class TempFolder {
public:
    TempFolder();
    TempFolder(const TempFolder&) = delete;
    TempFolder& operator=(const TempFolder&) = delete;
    ~TempFolder();

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::string path(const std::string& name) const { return path_ + "/" + name; }
    /// Writes a file, and returns its path.
    std::string write(const std::string& name, std::string_view bytes) const;
    [[nodiscard]] std::string read(const std::string& name) const;

private:
    std::string path_;
};

/// Whether `condition` comes true within `limit`.
bool eventually(const std::function<bool()>& condition, Duration limit = std::chrono::seconds{60});

/// The message of the `Error` that `action` throws; empty if it throws none.
std::string error_of(const std::function<void()>& action);

/// Whether `text` holds `part`. A failed `CHECK(contains(text, part))` shows both.
struct Containment {
    std::string text;
    std::string part;

    explicit operator bool() const { return text.find(part) != std::string::npos; }
    friend std::ostream& operator<<(std::ostream& out, const Containment& self) {
        return out << '"' << self.part << "\" in \"" << self.text << '"';
    }
};
inline Containment contains(std::string text, std::string part) { return {std::move(text), std::move(part)}; }

} // namespace stampede::test

#include "support/support.hpp"

#include "process/postgres_programs.hpp"
#include "text/files.hpp"

#include <filesystem>
#include <fstream>
#include <thread>

namespace stampede::test {
namespace {

process::Command built_program(const std::string& path, const Arguments& arguments) {
    process::Command command{.argv = {STAMPEDE_BIN_DIR "/" + path}, .environment = {{"DATABASE_URL", std::nullopt}}};
    command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
    return command;
}

} // namespace

LocalServer& server() {
    static LocalServer shared;
    return shared;
}

std::string new_database() {
    static int made = 0;
    const auto name = "test_" + std::to_string(++made);
    psql_value(server().dsn(), "CREATE DATABASE " + name);
    return server().dsn() + " dbname=" + name;
}

bool has_extension(const std::string& name) {
    return psql_value(server().dsn(), "SELECT count(*) FROM pg_available_extensions WHERE name = '" + name + "'") ==
           "1";
}

process::Command cli_command(const Arguments& arguments) { return built_program("stampede", arguments); }

process::Command example_command(const std::string& name, const Arguments& arguments) {
    return built_program("examples/" + name, arguments);
}

Exit run_program(const process::Command& command) {
    auto exit = process::run(command, {}, std::chrono::minutes{2});
    if (exit.stopped) throw std::runtime_error(command.argv[0] + " did not end:\n" + exit.out + exit.err);
    return exit;
}

Exit cli(const Arguments& arguments) { return run_program(cli_command(arguments)); }

Exit example(const std::string& name, const Arguments& arguments) {
    return run_program(example_command(name, arguments));
}

Exit psql(const std::string& dsn, const Arguments& arguments, const std::string& input) {
    static const auto program = process::postgres_program("psql");
    Arguments all{"-XqAtw", "-v", "ON_ERROR_STOP=1"};
    all.insert(all.end(), arguments.begin(), arguments.end());
    auto command = process::client_command(program, dsn, all);
    command.input = input;
    return run_program(command);
}

std::string psql_value(const std::string& dsn, const std::string& sql) {
    auto exit = psql(dsn, {"-c", sql});
    if (exit.status != 0) throw std::runtime_error(sql + ": " + exit.err);
    if (exit.out.ends_with('\n')) exit.out.pop_back();
    return exit.out;
}

std::string source_path(const std::string& relative) { return STAMPEDE_SOURCE_DIR "/" + relative; }

TempFolder::TempFolder() : path_(std::filesystem::temp_directory_path() / "stampede-test-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

TempFolder::~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::write(const std::string& name, std::string_view bytes) const {
    std::ofstream file(path(name), std::ios::binary);
    if (!(file << bytes).flush()) throw std::runtime_error("cannot write " + path(name));
    return path(name);
}

std::string TempFolder::read(const std::string& name) const { return text::read_file(path(name), 1U << 30U); }

bool eventually(const std::function<bool()>& condition, Duration limit) {
    const auto deadline = Clock::now() + limit;
    while (!condition()) {
        if (Clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds{20});
    }
    return true;
}

std::string error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

} // namespace stampede::test

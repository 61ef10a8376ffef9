// A throwaway server for the harness, with the settings NAME=VALUE, until standard input closes.
// `--citus` makes it the coordinator of two workers.
#include <stampede/database.hpp>

#include <exception>
#include <iostream>

int main(int argc, char** argv) try {
    stampede::DatabaseOptions options{.servers = 1};
    for (int index = 1; index < argc; ++index) {
        const std::string setting = argv[index];
        if (setting == "--citus") {
            options.citus = true;
            options.servers = 2;
            continue;
        }
        const auto equals = setting.find('=');
        options.server.settings[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
    stampede::Database database(options);
    const stampede::LocalServer& server = database.local_servers().front();
    std::cout << server.dsn() << '\n' << server.bin_dir() << '\n' << std::flush;
    std::cin.get();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

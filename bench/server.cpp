// A throwaway server for the harness, with the settings NAME=VALUE, until standard input closes.
#include <stampede/local_server.hpp>

#include <exception>
#include <iostream>

int main(int argc, char** argv) try {
    stampede::LocalServerOptions options;
    for (int index = 1; index < argc; ++index) {
        const std::string setting = argv[index];
        const auto equals = setting.find('=');
        options.settings[setting.substr(0, equals)] = setting.substr(equals + 1);
    }
    const stampede::LocalServer server(options);
    std::cout << server.dsn() << '\n' << server.bin_dir() << '\n' << std::flush;
    std::cin.get();
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

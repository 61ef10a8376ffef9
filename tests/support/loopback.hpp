#pragma once

#include "process/descriptor.hpp"

#include <stampede/time.hpp>

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <stdexcept>

// TCP sockets on 127.0.0.1.
// NOLINTBEGIN(cppcoreguidelines-pro-type-reinterpret-cast): the socket API takes every address as a sockaddr.
namespace stampede::test {

inline sockaddr_in loopback_address(int port) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(static_cast<std::uint16_t>(port));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return address;
}

/// Owns a socket, which sends at once and which no child inherits.
inline process::Descriptor own_socket(int number) {
    const int on = 1;
    setsockopt(number, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    fcntl(number, F_SETFD, FD_CLOEXEC);
    return process::Descriptor(number);
}

/// On a free port. Until something accepts from it, it is a host that takes connections and never answers.
inline process::Descriptor listen_on_loopback() {
    process::Descriptor listener = own_socket(socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address = loopback_address(0);
    if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener.get(), SOMAXCONN) != 0) {
        throw std::runtime_error("cannot listen on loopback");
    }
    return listener;
}

inline int port_of(const process::Descriptor& listener) {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
}

/// Not open if nobody came.
inline process::Descriptor accept_within(const process::Descriptor& listener, Duration patience) {
    pollfd waiting{listener.get(), POLLIN, 0};
    if (poll(&waiting, 1, static_cast<int>(to_milliseconds(patience))) <= 0) return {};
    return own_socket(accept(listener.get(), nullptr, nullptr));
}

/// Not open if it was refused.
inline process::Descriptor connect_to_loopback(int port) {
    process::Descriptor end = own_socket(socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address = loopback_address(port);
    if (connect(end.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) end.close();
    return end;
}

} // namespace stampede::test
// NOLINTEND(cppcoreguidelines-pro-type-reinterpret-cast)

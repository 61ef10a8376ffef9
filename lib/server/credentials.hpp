#pragma once

#include <cstddef>
#include <string>

namespace stampede::server {

/// Twice `bytes` hex digits from the system's secure generator.
std::string random_hex(std::size_t bytes);

/// What the server stores to check a password by SCRAM-SHA-256 (RFC 5802), with a single iteration.
/// More iterations protect only a password that can be guessed, and would cost milliseconds on every connection.
std::string scram_verifier(const std::string& random_password);

} // namespace stampede::server

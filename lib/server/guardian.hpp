#pragma once

#include "process/child.hpp"

namespace stampede::server {

struct Cluster {
    std::string bin_dir{};
    std::string password{};
    /// Lines to add to postgresql.conf.
    std::string configuration{};
    /// The port of the server to copy as a standby; zero makes a new cluster.
    int primary_port = 0;
};

/// A shell that makes a cluster in a temporary folder, starts its server on request, and removes both when its standard
/// input closes. The kernel closes that however this process ends, SIGKILL included.
class Guardian {
public:
    /// Returns once the cluster is made.
    Guardian(const Cluster& cluster, const Stop& stop);
    Guardian(const Guardian&) = delete;
    Guardian& operator=(const Guardian&) = delete;
    ~Guardian();

    [[nodiscard]] const std::string& folder() const { return folder_; }
    [[nodiscard]] const std::string& socket_folder() const { return socket_folder_; }
    /// The last lines that initdb or the server wrote, indented for a message.
    [[nodiscard]] std::string log_tail() const;

    /// Starts the server unless it runs. Returns true once it accepts connections, or false if it ended instead.
    bool start(int port, const Stop& stop);
    /// Ends the server and its backends with SIGKILL.
    void kill();

private:
    void make_cluster(const Cluster& cluster, const Stop& stop);
    std::string next_line(const Stop& stop);
    bool running();
    [[nodiscard]] bool ready() const;

    process::Child shell_;
    std::string folder_;
    std::string socket_folder_;
    pid_t postmaster_ = 0;
};

} // namespace stampede::server

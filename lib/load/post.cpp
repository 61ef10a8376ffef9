#include "load/post.hpp"

#include "load/crew.hpp"

namespace stampede::load {

void Post::wake() {
    if (wake_posted_.exchange(true)) return;
    mailbox_->post([this] {
        wake_posted_ = false;
        if (crew != nullptr) crew->wake();
    });
}

void Post::abort_client(int client, const std::string& reason) {
    if (crew != nullptr) crew->abort_client(client, reason);
}

Instant Post::measured_from() const { return crew != nullptr ? crew->measured_from() : Instant{}; }

} // namespace stampede::load

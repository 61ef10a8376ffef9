// A URL shortener on a ring of servers: three throwaway ones, or those of --dsn. It never fetches a URL.
//
//   curl -d '{"url": "https://example.com/"}' http://127.0.0.1:8081/url
//   curl http://127.0.0.1:8081/url/182ccedb33
#include "../common/program.hpp"
#include "store.hpp"

#include <httplib.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <future>

namespace {

using httplib::Request;
using httplib::Response;

constexpr std::size_t longest_body = 8192;

void reply(Response& response, int status, const nlohmann::json& body) {
    response.status = status;
    response.set_content(body.dump() + "\n", "application/json");
}

void refuse(Response& response, int status, const std::string& why) { reply(response, status, {{"error", why}}); }

void answer(Response& response, const std::function<std::optional<urls::Entry>()>& look_up) try {
    const auto entry = look_up();
    if (!entry) return refuse(response, 404, "no URL has this id");
    reply(response, 200, {{"shard", entry->shard}, {"url_id", entry->url_id}, {"url", entry->url}});
} catch (const stampede::SqlError& error) {
    std::cerr << std::string(error.what()) + "\n";
    refuse(response, 503, "the shard of this id is unavailable; try again");
}

std::optional<std::string> url_in(const std::string& body) {
    const auto json = nlohmann::json::parse(body, nullptr, /*allow_exceptions=*/false);
    if (!json.is_object() || !json.contains("url") || !json["url"].is_string()) return std::nullopt;
    const std::string url = json["url"];
    const auto has_scheme = [&](std::string_view scheme) {
        return url.size() > scheme.size() && strncasecmp(url.data(), scheme.data(), scheme.size()) == 0;
    };
    const bool printable = std::ranges::all_of(url, [](unsigned char letter) { return letter > ' ' && letter != 127; });
    return printable && (has_scheme("http://") || has_scheme("https://")) ? std::optional(url) : std::nullopt;
}

void post_url(urls::Store& store, const Request& request, Response& response, const httplib::ContentReader& read) {
    // The library's own limit goes by Content-Length, so it misses a chunked or compressed body.
    std::string body;
    const bool complete = !request.is_multipart_form_data() && read([&](const char* data, std::size_t size) {
        return body.append(data, size).size() <= longest_body;
    });
    if (body.size() > longest_body || response.status == 413)
        return refuse(response, 413, "the body is over 8,192 bytes");
    const auto url = complete ? url_in(body) : std::nullopt;
    if (!url) return refuse(response, 400, R"(the body must be {"url": "https://..."}, with no space in the URL)");
    answer(response, [&] { return store.add(*url); });
}

void add_routes(httplib::Server& http, urls::Store& store) {
    // Before the library reads a body that nothing would limit.
    http.set_pre_routing_handler([](const Request& request, Response& response) {
        if (request.method == "POST" ? request.path == "/url" : request.method == "GET" || request.method == "HEAD") {
            return httplib::Server::HandlerResponse::Unhandled;
        }
        refuse(response, 404, "there are only POST /url and GET /url/{id}");
        return httplib::Server::HandlerResponse::Handled;
    });
    http.Post("/url", [&](const Request& request, Response& response, const httplib::ContentReader& read) {
        post_url(store, request, response, read);
    });
    http.Get("/url/([0-9a-f]{10})", [&](const Request& request, Response& response) {
        answer(response, [&] { return store.find(request.matches[1]); });
    });
}

void configure(httplib::Server& http) {
    http.set_payload_max_length(longest_body);
    // An open connection holds a thread, and the rest of a refused body would be read as its next request.
    http.set_keep_alive_max_count(1);
    // Well above one pool's connections, so that a shard that hangs leaves threads for the others.
    http.new_task_queue = [] { return new httplib::ThreadPool(64); }; // NOLINT(cppcoreguidelines-owning-memory)
    // The default, SO_REUSEPORT, would let a second copy take half of the requests unnoticed.
    http.set_socket_options([](int socket) {
        const int yes = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
}

int serve(const example::Arguments& arguments) {
    const std::string host = arguments.text("--host", "127.0.0.1");
    int port = arguments.count("--port", 8081, 0, 65535);
    const stampede::Database database = arguments.database(3);
    urls::Store store(database.dsn());
    httplib::Server http;
    configure(http);
    add_routes(http, store);
    const bool any_port = port == 0;
    if (any_port) port = http.bind_to_any_port(host);
    if (any_port ? port < 0 : !http.bind_to_port(host, port)) {
        throw stampede::Error("cannot listen on " + host, "choose another --port, or 0 for any free one");
    }
    std::cout << "Listening on http://" << host << ':' << port << '\n' << std::flush;

    auto listener = std::async(std::launch::async, [&] { return http.listen_after_bind(); });
    while (listener.wait_for(std::chrono::milliseconds{50}) != std::future_status::ready) {
        if (example::stop.triggered()) http.stop();
    }
    return example::stop.triggered() ? 0 : 1;
}

} // namespace

int main(int argc, char** argv) {
    return example::run(argc, argv, "url_shortener [--host 127.0.0.1] [--port 8081] [--dsn DSN]...", serve);
}

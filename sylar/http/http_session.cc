#include "sylar/http/http_session.h"

#include <stdexcept>

#include "sylar/http/server_connection.h"
#include "sylar/net/socket.h"

namespace sylar::http {
namespace {

void AppendEventField(std::string& text, const char* name, std::string_view value) {
    if (!detail::IsFieldText(value)) {
        throw std::invalid_argument(std::string("an event's ") + name +
                                    " field cannot hold a control character");
    }
    if (!value.empty()) text.append(name).append(": ").append(value).append("\n");
}

std::string FormatEvent(std::string_view data, std::string_view event, std::string_view id) {
    std::string text;
    AppendEventField(text, "event", event);
    AppendEventField(text, "id", id);
    // A browser ends a line at CR, LF or both, so each of them must start a new data field.
    for (;;) {
        const size_t end = data.find_first_of("\r\n");
        text.append("data: ").append(data.substr(0, end)).append("\n");
        if (end == std::string_view::npos) return text + '\n';
        data.remove_prefix(end + (data.substr(end, 2) == "\r\n" ? 2 : 1));
    }
}

}  // namespace

std::string HttpSession::getRemoteAddressString() const {
    const Socket::ptr socket = getSocket();
    return socket ? socket->getRemoteAddress()->toString() : std::string();
}

ssize_t HttpSession::readBody(void* buffer, size_t size) {
    detail::ServerConnection* connection = m_connection.load();
    return connection ? connection->readBody(static_cast<char*>(buffer), size) : -1;
}

bool HttpSession::write(std::string_view data) {
    detail::ServerConnection* connection = m_connection.load();
    return connection && connection->write(data);
}

bool HttpSession::sendEvent(std::string_view data, std::string_view event, std::string_view id) {
    const std::string text = FormatEvent(data, event, id);
    detail::ServerConnection* connection = m_connection.load();
    if (!connection) return false;
    if (HttpResponse* response = connection->unsentResponse()) {
        response->setHeader("Content-Type", "text/event-stream");
        response->setHeader("Cache-Control", "no-cache");
    }
    return connection->write(text) && !connection->draining();
}

bool HttpSession::isDraining() const {
    const detail::ServerConnection* connection = m_connection.load();
    return !connection || connection->draining();
}

void HttpSession::upgrade(Protocol protocol) {
    if (detail::ServerConnection* connection = m_connection.load()) {
        connection->upgrade(std::move(protocol));
    }
}

}  // namespace sylar::http

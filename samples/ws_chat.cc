// A chat over WebSocket, with its page. Each member has a bounded outbox and a fiber that empties
// it, so one who stops reading is dropped and holds nobody up.
//
//   ws_chat 8082
//   Open http://127.0.0.1:8082/ in two windows.
#include <iostream>
#include <map>

#include "sylar/http/ws_server.h"
#include "sylar/iomanager.h"
#include "sylar/sync.h"

using namespace sylar::http;

constexpr std::string_view kPage = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>sylar chat</title>
<style>
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
  body { box-sizing: border-box; display: flex; flex-direction: column; gap: .75rem;
         height: 100dvh; max-width: 40rem; margin: 0 auto; padding: 1rem }
  header { display: flex; justify-content: space-between; align-items: baseline }
  h1, p { margin: 0 }
  #lines { flex: 1; overflow-y: auto; overflow-wrap: anywhere; padding: .75rem;
           border: 1px solid #8888; border-radius: .5rem }
  #lines b { margin-right: .5em }
  #state, .notice { opacity: .7 }
  form { display: flex; gap: .5rem }
  input, button { font: inherit; padding: .5rem .75rem }
  input { flex: 1; min-width: 0 }
</style>
<header><h1>sylar chat</h1><p id="state" role="status">Connecting</p></header>
<div id="lines" role="log"></div>
<form>
  <input aria-label="Message" placeholder="Message" maxlength="1000" required autofocus>
  <button disabled>Send</button>
</form>
<script>
  const [state, lines, form, input, button] =
      ["#state", "#lines", "form", "input", "button"].map(name => document.querySelector(name));
  let socket;

  // A message is the speaker, which is empty for a notice, then a line break and the text.
  function show(message) {
    const split = message.indexOf("\n");
    const line = lines.appendChild(document.createElement("p"));
    if (split == 0) line.className = "notice";
    else line.appendChild(document.createElement("b")).append(message.slice(0, split));
    line.append(message.slice(split + 1));
    if (lines.childElementCount > 500) lines.firstElementChild.remove();
    lines.scrollTop = lines.scrollHeight;
  }

  function connect() {
    socket = new WebSocket(location.origin.replace("http", "ws") + "/chat");
    socket.onmessage = event => show(event.data);
    socket.onopen = () => { state.textContent = "Connected"; button.disabled = false; };
    socket.onclose = () => {
      state.textContent = "Disconnected, trying again";
      button.disabled = true;
      setTimeout(connect, 1000);
    };
  }

  form.onsubmit = event => {
    event.preventDefault();
    socket.send(input.value);
    input.value = "";
  };
  connect();
</script>
)";

class Room : public WSServlet {
public:
    Room() : WSServlet("Room", {.limits = WSLimits{.maxMessageSize = 4096}}) {}

private:
    using Line = std::shared_ptr<const std::string>;

    struct Member {
        std::string name;
        sylar::Channel<Line> outbox{1024};
    };

    int32_t onConnect(HttpRequest::ptr, WSSession::ptr session) override {
        const auto member = std::make_shared<Member>();
        member->name = "guest" + std::to_string(++m_guests);
        sylar::IOManager::GetThis()->schedule([member, session] {
            for (const Line& line : member->outbox) {
                if (session->sendMessage(*line) < 0) break;
            }
        });
        m_members[session] = member;
        broadcast("", member->name + " joined");
        return 0;
    }

    using WSServlet::handle;
    int32_t handle(HttpRequest::ptr, WSFrameMessage::ptr message, WSSession::ptr session) override {
        if (message->getOpcode() == WSFrameHead::TEXT_FRAME) {
            broadcast(m_members.at(session)->name, message->getData());
        } else {
            session->close(WSCloseCode::unsupported_data, "text only");
        }
        return 0;
    }

    int32_t onClose(HttpRequest::ptr, WSSession::ptr session) override {
        const std::shared_ptr<Member> member = m_members.extract(session).mapped();
        member->outbox.close();
        broadcast("", member->name + " left");
        return 0;
    }

    void broadcast(const std::string& speaker, const std::string& text) {
        const Line line = std::make_shared<const std::string>(speaker + '\n' + text);
        for (const auto& [session, member] : m_members) {
            if (!member->outbox.tryPush(line)) session->getSocket()->shutdown();
        }
        sylar::Fiber::YieldToReady();  // The senders get a turn before the next line is read.
    }

    // There is one worker, so these need no lock.
    std::map<WSSession::ptr, std::shared_ptr<Member>> m_members;
    int m_guests = 0;
};

int main(int argc, char** argv) {
    const std::string port = argc > 1 ? argv[1] : "8082";
    const auto address = sylar::Address::LookupAny("127.0.0.1:" + port);
    if (!address) {
        std::cerr << "usage: ws_chat [PORT]\n";
        return 2;
    }
    sylar::IOManager workers;
    const auto server = std::make_shared<WSServer>(&workers);
    server->getWSServletDispatch()->addServlet("/chat", std::make_shared<Room>());
    server->getServletDispatch()->addServlet("/", [](auto, auto response, auto) {
        response->setHeader("Content-Type", "text/html; charset=utf-8");
        response->setBody(kPage);
        return 0;
    });
    if (!server->bind(address) || !server->start()) return 1;
    std::cout << "Open http://" << *server->getSocks()[0]->getLocalAddress() << '/' << std::endl;
}

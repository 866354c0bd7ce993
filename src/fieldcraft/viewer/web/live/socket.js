// Speaks JSON-RPC to the server, and connects again when the line drops. The key makes a reloaded tab the same person.

const RETRY_MS = 1000;

function ownKey() {
  sessionStorage.fieldcraftKey ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  return sessionStorage.fieldcraftKey;
}

export class Socket {
  /** `page` has a method for each notification, and `refused(text)` and `line(state)`. */
  constructor(page) {
    Object.assign(this, { page, sent: 0, replaced: false, queue: Promise.resolve() });
    this.connect();
  }

  connect() {
    const address = new URL(location.href);
    address.protocol = location.protocol.replace("http", "ws");
    address.hash = "";
    address.searchParams.set("key", ownKey());
    address.searchParams.set("name", localStorage.fieldcraftName ?? "");
    this.socket = new WebSocket(address);
    this.socket.onopen = () => this.page.line("open");
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    this.socket.onclose = () => {
      if (this.replaced) return;
      this.page.line("lost");
      setTimeout(() => this.connect(), RETRY_MS);
    };
  }

  receive({ method, params, error }) {
    if (error) this.page.refused(error.message);
    if (method === "replaced") {
      this.replaced = true;
      this.socket.close();
      this.page.line("replaced");
    } else if (method) {
      // Unpacking a stage takes a moment, and what follows it must wait.
      this.queue = this.queue.then(() => this.page[method](params)).catch(reportError);
    }
  }

  /** A refusal goes to the page. */
  ask(method, params = {}) {
    this.tell(method, params, ++this.sent);
  }

  tell(method, params, id) {
    if (this.socket.readyState === WebSocket.OPEN) {
      this.socket.send(JSON.stringify({ jsonrpc: "2.0", method, params, id }));
    }
  }
}

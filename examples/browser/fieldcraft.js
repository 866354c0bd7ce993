// A client for `fieldcraft serve`. It works in a <script> tag, and as `import "./fieldcraft.js"`.
//
//     const server = await Fieldcraft.connect("ws://127.0.0.1:8766/?token=...");
//     const { navigator } = await server.call("navigator.create", { level: "keep", radius: 0.4 });
//     const { points } = await server.call("navigator.path", { navigator, start: [48, 30], goal: [23, 30] });

globalThis.Fieldcraft = class Fieldcraft {
  static PROTOCOL = 1;

  #socket;
  #waiting = new Map();
  #lastId = 0;
  #closed = null; // the error with which every later call fails

  /** `url` is the one that the server printed, with its token. */
  static async connect(url) {
    const socket = new WebSocket(url);
    await new Promise((resolve, reject) => {
      socket.onopen = resolve;
      // A browser does not tell a page why it was turned away.
      const advice = "Check that it runs, that the URL has its token, and that --allow-origin names this page.";
      socket.onclose = () => reject(new Error(`Cannot connect to the server. ${advice}`));
    });
    const server = new Fieldcraft(socket);
    await server.call("server.info", { protocol: Fieldcraft.PROTOCOL }).catch((error) => {
      server.close();
      throw error;
    });
    return server;
  }

  constructor(socket) {
    this.#socket = socket;
    socket.onmessage = ({ data }) => {
      for (const answer of [JSON.parse(data)].flat()) this.#settle(answer);
    };
    socket.onclose = ({ reason }) => {
      this.#closed = new Error(`The connection to the server is closed. ${reason}`.trim());
      for (const { reject } of this.#waiting.values()) reject(this.#closed);
      this.#waiting.clear();
    };
  }

  /** Resolves to the result, or rejects with an Error that has the server's `message` and `code`. */
  async call(method, params = {}) {
    return (await this.batch([[method, params]]))[0];
  }

  /** Sends `[method, params]` pairs as one message, and resolves to their results in order. */
  async batch(calls) {
    if (this.#closed) throw this.#closed;
    const requests = calls.map(([method, params]) => ({ jsonrpc: "2.0", id: ++this.#lastId, method, params }));
    if (requests.length) this.#socket.send(JSON.stringify(requests));
    return Promise.all(
      requests.map(({ id }) => new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject, requests }))),
    );
  }

  /** The server then frees all that this client made. */
  close() {
    this.#socket.close();
  }

  #settle({ id, result, error }) {
    // An error without an id refuses a whole message, and messages are answered in turn.
    const refused = id === null ? (this.#waiting.values().next().value?.requests ?? []) : [{ id }];
    for (const request of refused) {
      const { resolve, reject } = this.#waiting.get(request.id);
      this.#waiting.delete(request.id);
      if (error) reject(Object.assign(new Error(error.message), { code: error.code }));
      else resolve(result);
    }
  }
};

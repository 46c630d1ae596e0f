// A program that serves the inspector, for the tests of the page.
/* eslint-env node */
"use strict";
const { spawn } = require("child_process");
const { once } = require("events");
const http = require("http");

class Host {
  // Waits for the program to print its address.
  static async start(program, ...options) {
    const host = new Host();
    host.process = spawn(program, options, { stdio: ["ignore", "pipe", "inherit"] });
    host.ended = once(host.process, "exit");
    let printed = "";
    await new Promise((resolve, reject) => {
      host.ended.then(() => reject(new Error(`${program} gave no address: ${printed}`)), reject);
      host.process.stdout.on("data", text => {
        const found = /(http:\/\/127\.0\.0\.1:\S+)\s/.exec((printed += text));
        if (found) resolve((host.address = found[1]));
      });
    });
    return host;
  }

  // Asks the host directly, to prepare a test or to check what the page has done.
  async call(name, request = {}) {
    const sent = http.request(`${this.address}api/${name}`, { method: "POST" });
    const [response] = await once(sent.end(JSON.stringify(request)), "response");
    let text = "";
    for await (const piece of response.setEncoding("utf8")) text += piece;
    const answer = JSON.parse(text);
    if (response.statusCode !== 200) throw new Error(`${name}: ${answer.error}`);
    return answer;
  }

  async find(name) {
    for (let from = 0; from !== null;) {
      const { rows, next } = await this.call("search", { text: name, from, limit: 10 });
      if (rows.length) return rows[0];
      from = next;
    }
    throw new Error(`nothing matches ${name}`);
  }

  // Undefined if the entity lacks the component.
  async value(id, type, path = "") {
    const { components } = await this.call("entity", { id });
    return components.find(component => component.type === type)
      ?.fields.find(field => field.path === path).value;
  }

  // Gives the program's exit status.
  async stop() {
    this.process.kill("SIGTERM");
    return (await this.ended)[0];
  }
}

module.exports = { Host };
